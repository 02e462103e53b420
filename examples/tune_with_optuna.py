"""Lets Optuna choose PPO's settings for the Go2. The same command goes on with its study."""

import argparse
from pathlib import Path

import optuna

import tandem


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the study and its runs")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--iterations", type=int, default=60)
    args = parser.parse_args()

    def tracking_error(trial: optuna.Trial) -> float:
        settings = {
            "algorithm.learning_rate": trial.suggest_float("learning_rate", 1e-3, 2e-2, log=True),
            "algorithm.gamma": trial.suggest_float("gamma", 0.9, 0.99),
            "algorithm.initial_sigma": trial.suggest_float("initial_sigma", 0.4, 1.5),
            "algorithm.decay_iterations": args.iterations,
        }
        run = args.out / f"trial_{trial.number}"
        tandem.train(settings=settings, iterations=args.iterations, out=run, quiet=True)
        # A score, since rewards cannot be compared once their weights are tuned too.
        scores = tandem.evaluate(run)
        return float(scores["scores/linear_error"] + 1 - scores["survived"])

    args.out.mkdir(parents=True, exist_ok=True)
    journal = optuna.storages.journal.JournalFileBackend(str(args.out / "study.log"))
    study = optuna.create_study(
        study_name="go2", storage=optuna.storages.JournalStorage(journal), load_if_exists=True
    )
    study.optimize(tracking_error, n_trials=args.trials, catch=tandem.TandemError)
    print(f"Best: {args.out / f'trial_{study.best_trial.number}'}, with {study.best_params}")


if __name__ == "__main__":
    main()

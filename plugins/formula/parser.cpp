#include "parser.hpp"

#include <boost/spirit/home/x3.hpp>

namespace tandem::formula {
namespace {

namespace x3 = boost::spirit::x3;
using Kind = Token::Kind;

// The grammar never backtracks over an action, so actions write tokens as they go.
struct Output {
  const char* begin;
  std::vector<Token> tokens{};
  std::vector<Token> operators{};  // that wait for their operands
  int depth = 0;
};

template <class Context>
Output& output_of(const Context& context) {
  return x3::get<Output>(context);
}

template <class Context>
Token token_of(const Context& context, Kind kind) {
  const auto& range = x3::_attr(context);
  return {kind,
          {range.begin(), range.end()},
          static_cast<size_t>(range.begin() - output_of(context).begin)};
}

template <class Parser>
auto emit(Kind kind, const Parser& parser) {
  return x3::omit[x3::raw[parser][(
      [kind](auto& context) { output_of(context).tokens.push_back(token_of(context, kind)); })]];
}

// Parses an operator and then its last operand, and emits the operator after that.
template <class Operator, class Operand>
auto operation(Kind kind, const Operator& symbol, const Operand& operand) {
  const auto push = [kind](auto& context) {
    output_of(context).operators.push_back(token_of(context, kind));
  };
  const auto pop = [](auto& context) {
    Output& output = output_of(context);
    output.tokens.push_back(output.operators.back());
    output.operators.pop_back();
  };
  return x3::omit[x3::raw[symbol][push]] >> x3::expect[operand] >> x3::eps[pop];
}

// Every recursion of the grammar goes through this, which bounds the stack.
template <class Parser>
auto nested(const Parser& parser) {
  const auto enter = [](auto& context) {
    Output& output = output_of(context);
    if (++output.depth <= kMaxNesting) return;
    throw FormulaError(x3::_where(context).begin() - output.begin,
                       "is nested more than the limit of " + std::to_string(kMaxNesting) +
                           " deep; simplify it, or split it into several terms");
  };
  const auto leave = [](auto& context) { --output_of(context).depth; };
  return x3::eps[enter] >> x3::expect[parser] >> x3::eps[leave];
}

const auto kLetter = x3::char_("a-zA-Z_");
const auto kDigit = x3::char_("0-9");
auto keyword(const char* word) { return x3::lexeme[x3::lit(word) >> !(kLetter | kDigit)]; }
auto quoted(char quote) {
  return x3::lexeme[x3::lit(quote) >> *~x3::char_(quote) >> x3::expect[x3::lit(quote)]];
}

const auto kName = !(keyword("and") | keyword("or") | keyword("not")) >>
                   x3::lexeme[kLetter >> *(kLetter | kDigit)];
const auto kNumber = x3::lexeme[((+kDigit >> -('.' >> *kDigit)) | ('.' >> +kDigit)) >>
                                -(x3::char_("eE") >> -x3::char_("+-") >> +kDigit)];
const auto kComparator = x3::lit("<=") | ">=" | "==" | "!=" | '<' | '>';

const x3::rule<class Expression> expression = "a value";
const x3::rule<class Conjunction> conjunction = "a value";
const x3::rule<class Negation> negation = "a value";
const x3::rule<class Sum> sum = "a value";
const x3::rule<class Product> product = "a value";
const x3::rule<class Unary> unary = "a value";
const x3::rule<class Primary> primary = "a value";
const x3::rule<class Items> items = "a value";

const auto expression_def = conjunction >> *operation(Kind::kBinary, keyword("or"), conjunction);
const auto conjunction_def = negation >> *operation(Kind::kBinary, keyword("and"), negation);
const auto negation_def = operation(Kind::kUnary, keyword("not"), nested(negation)) |
                          (sum >> -(operation(Kind::kComparison, kComparator, sum) >>
                                    *operation(Kind::kChainedComparison, kComparator, sum)));
const auto sum_def = product >> *operation(Kind::kBinary, x3::char_("+-"), product);
const auto product_def = unary >> *operation(Kind::kBinary, x3::char_("*/"), unary);
const auto unary_def =
    operation(Kind::kUnary, x3::char_("+-"), nested(unary)) |
    (primary >>
     *(emit(Kind::kOpen, '[') >> nested(-expression >> *(emit(Kind::kColon, ':') >> -expression)) >>
       emit(Kind::kSubscript, x3::expect[']'])) >>
     -operation(Kind::kBinary, x3::lit("**"), nested(unary)));
const auto items_def = -(expression >> *(',' >> expression) >> -x3::lit(','));
const auto primary_def =
    emit(Kind::kNumber, kNumber) | emit(Kind::kText, quoted('\'') | quoted('"')) |
    (emit(Kind::kOpen, kName >> &x3::lit('(')) >> '(' >> nested(items) >>
     emit(Kind::kCall, x3::expect[')'])) |
    emit(Kind::kName, kName) | ('(' >> nested(expression) >> x3::expect[')']) |
    (emit(Kind::kOpen, '[') >> nested(items) >> emit(Kind::kList, x3::expect[']']));

BOOST_SPIRIT_DEFINE(expression, conjunction, negation, sum, product, unary, primary, items)

// What to write in place of the operators of other languages.
std::string advice(char found) {
  switch (found) {
    case '^':
      return "; write a power as **";
    case '&':
    case '|':
    case '!':
      return "; the logical operators are and, or and not";
    case '=':
      return "; a formula has no assignment, and == compares";
    default:
      return "";
  }
}

}  // namespace

std::vector<Token> parse(const std::string& text) {
  if (text.size() > kMaxLength) {
    throw FormulaError(kMaxLength, "is longer than the limit of " + std::to_string(kMaxLength) +
                                       " characters; split it into several terms");
  }
  Output output{text.c_str()};
  const char* first = text.c_str();
  std::string expected = "an operator or the end";
  try {
    x3::phrase_parse(first, text.c_str() + text.size(),
                     x3::with<Output>(output)[x3::expect[expression]], x3::char_(" \t\r\n"));
    if (first == text.c_str() + text.size()) return output.tokens;
  } catch (const x3::expectation_failure<const char*>& failure) {
    first = failure.where();
    expected = failure.which().starts_with('\'') ? failure.which() : "a value";
  }
  const size_t position =
      std::min(text.find_first_not_of(" \t\r\n", first - text.c_str()), text.size());
  if (expected == "\'\'\'" || expected == "'\"'") expected = "a closing quote";
  throw FormulaError(position, "expected " + expected + advice(text[position]));
}

}  // namespace tandem::formula

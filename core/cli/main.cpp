// The program is a library, so that the Python package can run it within its own process.
extern "C" int tandem_main(int argc, char** argv);

int main(int argc, char** argv) { return tandem_main(argc, argv); }

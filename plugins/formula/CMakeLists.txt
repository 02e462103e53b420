# The task language's compiler and evaluator. Each plugin that has formulas links a copy.
add_library(formula STATIC compiler.cpp formula.cpp functions.cpp graph.cpp parser.cpp program.cpp
                           quantities.cpp sensors.cpp symmetry.cpp)
set_target_properties(formula PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(formula PUBLIC ..)
target_compile_options(formula PRIVATE -funroll-loops -fno-math-errno -fno-trapping-math)
target_link_libraries(formula PUBLIC terms_common PRIVATE Boost::headers)

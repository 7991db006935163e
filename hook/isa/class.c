#include "isa/class.h"

const char *const rvp_class_names[RVP_CLASS_COUNT] = {"integer", "multiply", "divide", "load",
                                                      "store",   "branch",   "jump",   "atomic",
                                                      "float",   "vector",   "system", "other"};

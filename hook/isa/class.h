/* The classes of the instruction mix. */
#pragma once

enum rvp_class {
  RVP_CLASS_INTEGER,
  RVP_CLASS_MULTIPLY,
  RVP_CLASS_DIVIDE,
  RVP_CLASS_LOAD,
  RVP_CLASS_STORE,
  RVP_CLASS_BRANCH,
  RVP_CLASS_JUMP,
  RVP_CLASS_ATOMIC,
  RVP_CLASS_FLOAT,
  RVP_CLASS_VECTOR,
  RVP_CLASS_SYSTEM,
  RVP_CLASS_OTHER, /* Custom, or the word is not known. */
  RVP_CLASS_COUNT
};

/* "integer", "multiply" and so on, as profile.json spells them. */
extern const char *const rvp_class_names[RVP_CLASS_COUNT];

/* Reaches the few members of Spike's classes that the plugin needs and that are not public.
 *
 * C++ checks no access in an explicit instantiation, so one can hand out a pointer to any member.
 * The compiler still checks its name and type: a Spike that changes either fails the build. */
#pragma once

/* Defines `Type &accessor(Class &)`. Use it in an unnamed namespace. */
#define RVP_EXPOSE(accessor, Class, member, Type)                                                  \
  using accessor##_type = Type;                                                                    \
  using accessor##_owner = Class;                                                                  \
  accessor##_type &accessor(accessor##_owner &object);                                             \
  template <accessor##_type accessor##_owner::*pointer> struct expose_##accessor {                 \
    friend accessor##_type &accessor(accessor##_owner &object) { return object.*pointer; }         \
  };                                                                                               \
  template struct expose_##accessor<&accessor##_owner::member>

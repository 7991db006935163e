#pragma once
#include "image/source.h"

/* Gives a struct rvp_listing that has its instructions all that comes from DWARF. */
rvp_units_reader rvp_listing_add_lines;

#include "code/functions.h"

uint32_t rvp_function_at(const struct rvp_codes *codes, const struct rvp_code *code) {
  if (code->is_entry) return code->function;
  if (code->function != RVP_NONE)
    return rvp_is_inner_function(codes, code->label) ? code->label : RVP_NONE;
  RVP_EACH_CANDIDATE(index, &codes->nameless, rvp_hash(code->pc, 0)) {
    const struct rvp_nameless *nameless = rvp_table_row(&codes->nameless, index);
    if (nameless->entry == code->pc) return rvp_bracketed(codes, RVP_BRACKETED_COUNT) + index;
  }
  return RVP_NONE;
}

uint32_t rvp_function_reached(struct rvp_codes *codes, const struct rvp_code *code) {
  uint32_t function = rvp_function_at(codes, code);
  if (function != RVP_NONE) return function;
  if (code->function != RVP_NONE) return code->function;
  struct rvp_nameless *nameless = rvp_table_add(&codes->nameless, rvp_hash(code->pc, 0));
  rvp_doubt_if(codes->doubts, RVP_DOUBT_UNNAMED_FULL, !nameless);
  if (!nameless) return rvp_bracketed(codes, RVP_UNKNOWN_FRAME);
  nameless->entry = code->pc;
  return rvp_function_count(codes) - 1;
}

uint32_t rvp_function_called(struct rvp_codes *codes, const struct rvp_code *code) {
  if (code->label != RVP_NONE) codes->facts[code->label].host = code->function + 1;
  return rvp_function_reached(codes, code);
}

uint32_t rvp_function_of_vector(struct rvp_codes *codes, const struct rvp_code *vector) {
  bool is_slot = vector->instruction.flow == RVP_FLOW_JUMP && !vector->is_entry;
  uint32_t table = is_slot ? rvp_image_place(codes->image, vector->pc).inner_label : RVP_NONE;
  if (table == RVP_NONE) return rvp_function_called(codes, vector);
  codes->facts[table].host = vector->function + 1;
  return table;
}

uint32_t rvp_function_handling(struct rvp_codes *codes, const struct rvp_code *vector) {
  uint32_t function = rvp_function_of_vector(codes, vector);
  if (vector->instruction.flow != RVP_FLOW_JUMP) return function;
  struct rvp_place place = rvp_image_place(codes->image, vector->target);
  if (!place.is_at_inner_label) return place.symbol == RVP_NONE ? function : place.symbol;
  codes->facts[place.inner_label].host = place.symbol + 1;
  return place.inner_label;
}

// Has Ibex write its own text trace, trace_core_00000000.log.
bind ibex_top ibex_tracer tracer (.*);

// rvprof on Ibex without the stall counters, which are a third of what it costs.
bind ibex_top rvprof_monitor rvprof (.clk(clk_i), .hart_id(hart_id_i), .*);

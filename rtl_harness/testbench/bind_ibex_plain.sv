// rvprof on Ibex without the stall counters and interrupt latency, which are half of what it costs.
bind ibex_top rvprof_monitor rvprof (.clk(clk_i), .hart_id(hart_id_i), .*);

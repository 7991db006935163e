// replay.sv and replay.cpp for Icarus: it does as its standard input says. Numbers may hold x and z.
module replay;
  localparam Stdin = 32'h8000_0000;
  reg clk = 0;
  reg [31:0] hart_id = 0, insn = 0, second_insn = 0;
  reg [6:0] valid = 0, trap = 0, intr = 0;
  reg [63:0] pc = 0, second_pc = 0, value = 0, second_value = 0, events = 0;
  reg [4:0] rd = 0, second_rd = 0;
  reg [7:0] action = 0;

  rvprof_monitor #(.XLEN(64), .NRET(2)) wide (
      .clk(clk), .hart_id(hart_id), .rvfi_valid(valid[1:0]), .rvfi_trap(trap[1:0]),
      .rvfi_intr(intr[1:0]), .rvfi_pc_rdata({second_pc, pc}), .rvfi_insn({second_insn, insn}),
      .rvfi_rd_addr({second_rd, rd}), .rvfi_rd_wdata({second_value, value})
  );
  rvprof_monitor plain (clk, hart_id, valid[2], pc[31:0], insn, trap[2], intr[2], rd, value[31:0]);
  rvprof_event_monitor #(.NAMES("a,b,c,d,e,f,g, h"), .COUNTERS(8), .EVENT_BITS(8)) counting (
      clk, hart_id, valid[3], pc[31:0], insn, trap[3], intr[3], rd, value[31:0], events
  );
  rvprof_monitor pc_only (clk, 32'd0, valid[6], pc[31:0], 32'd0, 1'b0, 1'b0, 5'd0, 32'd0);

  reg [255:0] word;
  reg [63:0] number, channel;
  reg is_valid, is_trap, is_intr;
  integer matched;

  task tick;
    begin
      #1 clk = 1;
      #1 clk = 0;
    end
  endtask

  task present_record;
    begin
      matched = $fscanf(Stdin, "%h %h", channel, hart_id);
      if (channel == 1)
        matched = $fscanf(Stdin, "%h %h %h %h", second_pc, second_insn, second_rd, second_value);
      else matched = $fscanf(Stdin, "%h %h %h %h", pc, insn, rd, value);
      matched = $fscanf(Stdin, "%h %h %h", is_valid, is_trap, is_intr);
      {valid[channel], trap[channel], intr[channel]} = {is_valid, is_trap, is_intr};
    end
  endtask

  always @(posedge clk) begin
    case (action)
      "p": $rvprof_pause;
      "r": $rvprof_resume;
      "a", "b": $rvprof_begin_profile(action, "");
      "e", "E": $rvprof_end_profile(action == "E");
      "f": $finish;
      "F": $fatal(1, "asked to");
      "s": $stop;
    endcase
  end

  initial begin
    #1;
    while ($fscanf(Stdin, "%s", word) == 1) begin
      case (word)
        "record": present_record;
        "events": matched = $fscanf(Stdin, "%h", events);
        "action": matched = $fscanf(Stdin, "%s", action);
        "tick": begin
          matched = $fscanf(Stdin, "%h", number);
          repeat (number) begin
            tick;
            {valid, trap, intr, action, events} = 0;
          end
        end
        "run": forever tick;
        "say": begin
          matched = $fscanf(Stdin, "%s", word);
          $display("%0s", word);
          $fflush;
        end
        "final": ;
        default: $fatal(1, "no command %0s", word);
      endcase
    end
  end
endmodule

// PicoRV32 and 16 KiB of RAM. It knows nothing of rvprof.
module system (
    input  wire clk,
    input  wire resetn,
    output wire halted
);
  reg [31:0] ram[0:4095];
  reg [31:0] read_data;
  reg ready;
  wire request;
  wire [31:0] address, write_data;
  wire [3:0] write_mask;
  integer i;

  always @(posedge clk) begin
    ready <= request && !ready;
    read_data <= ram[address[13:2]];
    for (i = 0; i < 4; i = i + 1) begin
      if (request && write_mask[i]) ram[address[13:2]][8*i+:8] <= write_data[8*i+:8];
    end
  end

  picorv32 core (
      .clk(clk),
      .resetn(resetn),
      .trap(halted),
      .mem_valid(request),
      .mem_ready(ready),
      .mem_addr(address),
      .mem_wdata(write_data),
      .mem_wstrb(write_mask),
      .mem_rdata(read_data)
  );
endmodule

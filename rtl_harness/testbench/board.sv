// What a testbench puts round its core: memory, Spike's CLINT, UART and HTIF, and two test devices.
//
//   0x0200_0000  msip       0x0200_4000  mtimecmp       0x0200_bff8  mtime, a tick in 100 cycles
//   0x0300_0000  alarm: writing DELAY << 8 | LINES lowers `lines`, and sets them DELAY cycles later
//   0x0400_0000  one word that answers with a bus error
//   0x1000_0000  the UART's transmit register
//
// Everything else is RAM. A request is answered in the next cycle.
module board (
    input  logic        clk,
    input  logic        request,
    input  logic [31:0] address,
    input  logic [ 3:0] write_mask,
    input  logic [31:0] write_data,
    output logic        answer,
    output logic [31:0] read_data,
    output logic        error,
    output logic        software_irq,
    output logic        timer_irq,
    output logic [ 2:0] lines,
    input  logic        retired
);
  import "DPI-C" function int unsigned memory_read(int unsigned address);
  import "DPI-C" function bit memory_write(int unsigned address, int unsigned data, int mask);

  localparam bit [31:0] Msip = 'h0200_0000, Mtimecmp = 'h0200_4000, Mtime = 'h0200_bff8;
  localparam bit [31:0] Alarm = 'h0300_0000, Faulty = 'h0400_0000, Uart = 'h1000_0000;
  localparam bit [63:0] CyclesPerTick = 100, Never = '1;
  // The store that ends the run retires after it reaches memory.
  localparam bit [63:0] CyclesToDrain = 16;

  bit [63:0] cycle, first_retirement, last_retirement, records;
  bit [63:0] timer_at, alarm_at, finish_at;
  bit [2:0] alarm_lines;
  initial {timer_at, alarm_at, finish_at} = {3{Never}};

  assign timer_irq = cycle >= timer_at;
  assign lines = cycle >= alarm_at ? alarm_lines : '0;

  always @(posedge clk) begin
    cycle  <= cycle + 1;
    answer <= request;
    error  <= request && address == Faulty;
    if (request && write_mask == 0) begin
      read_data <= address == Mtime ? 32'(cycle / CyclesPerTick) : memory_read(address);
    end else if (request) begin
      case (address)
        Msip: software_irq <= write_data[0];
        Mtimecmp: timer_at <= 64'(write_data) * CyclesPerTick;
        Alarm: {alarm_at, alarm_lines} <= {cycle + 64'(write_data[31:8]), write_data[2:0]};
        Uart: $write("%c", write_data[7:0]);
        default: begin
          if (memory_write(address, write_data, 32'(write_mask))) finish_at <= cycle + CyclesToDrain;
        end
      endcase
    end
    if (retired) begin
      if (records == 0) first_retirement <= cycle;
      last_retirement <= cycle;
      records <= records + 1;
    end
    if (cycle == finish_at) $finish;
  end

  final $display("board: %0d records in %0d cycles", records, last_retirement - first_retirement + 1);
endmodule

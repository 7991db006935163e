-- Plays records.txt on an RVFI port of two channels, for GHDL to dump. A line is one cycle: the
-- port's signals in the order below, in std_logic's letters.
library ieee;
use ieee.std_logic_1164.all;
use std.textio.all;

entity Core is
  port (
    Clk                         : in  std_logic;
    Done                        : out boolean;
    RVFI_Valid_o, RVFI_Trap_o   : out std_logic_vector(1 downto 0);
    RVFI_Intr_o                 : out std_logic_vector(1 downto 0);
    RVFI_PC_RData_o             : out std_logic_vector(127 downto 0);
    RVFI_Insn_o                 : out std_logic_vector(63 downto 0);
    RVFI_Rd_Addr_o              : out std_logic_vector(9 downto 0);
    RVFI_Rd_WData_o             : out std_logic_vector(127 downto 0));
end;

architecture playing of Core is
begin
  process (Clk)
    file records : text open read_mode is "records.txt";
    variable cycle : line;
    procedure drive(signal target : out std_logic_vector) is
      variable value : std_logic_vector(target'range);
    begin
      read(cycle, value);
      target <= value;
    end;
  begin
    if rising_edge(Clk) and endfile(records) then
      Done <= true;
    elsif rising_edge(Clk) then
      readline(records, cycle);
      drive(RVFI_Valid_o);
      drive(RVFI_Trap_o);
      drive(RVFI_Intr_o);
      drive(RVFI_PC_RData_o);
      drive(RVFI_Insn_o);
      drive(RVFI_Rd_Addr_o);
      drive(RVFI_Rd_WData_o);
    end if;
  end process;
end;

library ieee;
use ieee.std_logic_1164.all;

entity Player is
end;

architecture testbench of Player is
  signal Clk          : std_logic := 'L';
  signal Done         : boolean;
  signal RVFI_Valid   : std_logic_vector(1 downto 0);
  signal RVFI_PC_RData : std_logic_vector(127 downto 0);
begin
  Clk <= unaffected when Done else 'H' after 1 ns when Clk = 'L' else 'L' after 1 ns;
  CPU : entity work.Core
    port map (Clk => Clk, Done => Done, RVFI_Valid_o => RVFI_Valid, RVFI_PC_RData_o => RVFI_PC_RData);
end;

#!/usr/bin/env bash
# Profiles one firmware on Verilated Ibex and on Spike. `./dev demo` runs this with its build folder.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
out=$build/demo
elf=$out/demo.elf
if [[ $root$build == *[[:space:]]* ]]; then
  echo "demo: Verilator cannot build in a path with a space; move $root" >&2
  exit 1
fi
mkdir -p "$out"

heading() { printf '\n== %s\n' "$1"; }

heading "Building the firmware"
make -s -C "$out" -f "$root/examples/demo.mk" SOURCES="$root/fixtures/demo"

heading "Verilating Ibex (half a minute, the first time)"
model=$build/models/ibex-rvprof-O1
mkdir -p "$model"
flock "$model/lock" make -f "$root/rtl_harness/testbench/Makefile" CORE=ibex BUILD="$build" \
  OUT="$model" >"$out/verilator.log"

heading "Ibex, with the monitor bound in: cycles"
"$model/Vtestbench" "$elf" +rvprof_elf="$elf" +rvprof_out="$out/ibex" \
  +rvprof_history=slowest:save_settings 2>&1

wheel=("$root"/.venv/lib/python*/site-packages/riscv/data/bin/spike)
if spike=$(command -v "${wheel[0]}" || command -v spike); then
  heading "Spike, through its commit log: instructions"
  "$build/rvprof-live" "$elf" -o "$out/spike" -- "$spike" --isa=rv32imc_zicsr "$elf" 2>&1
else
  heading "Skipped Spike, which this host lacks; a recorded log of an RTOS stands in"
  recorded=$root/fixtures/corpus/data/rtos-rv32
  zstd -dc "$recorded.log.zst" | "$build/rvprof-live" "$recorded.elf" -o "$out/spike" 2>&1
fi

heading "Next"
cat <<END
Open in a browser   $out/ibex/profile.html
                    $out/spike/profile.html
Cycles, by line     $build/rvprof annotate $out/ibex crc32
Tasks and deadlines $build/rvprof top $out/ibex
The missed deadline $build/rvprof history $out/ibex --min-duration=500
Who calls what      $build/rvprof top $out/ibex --callees sensor
The tutorial        $root/docs/tutorial.md
END

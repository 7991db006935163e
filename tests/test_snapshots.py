"""A snapshot is written while the run goes on, and timed ones leave the run its time."""

import os
import signal
import time

from support import firmware
from support.live import ELF, ISA, feed, log, running, wait_until
from support.programs import Output


def test_the_run_goes_on_while_a_snapshot_is_written(programs, tmp_path):
    page = tmp_path / "profile.html"
    os.mkfifo(page)  # A write stops here until someone reads.
    with running(programs, ELF, "-o", tmp_path) as live:
        feed(live, log(1000))
        live.send_signal(signal.SIGUSR1)
        wait_until((tmp_path / "profile.json").exists, "the snapshot has begun")
        feed(live, log(3000)[len(log(1000)) :])
        live.send_signal(signal.SIGUSR1)
        feed(live, b"")
        assert '"totals":{"instructions":1000,' in page.read_text()
        page.unlink()
        wait_until(page.is_file, "the second request is met too")
        assert Output(tmp_path).totals["instructions"] == 3000


def test_spike_goes_on_while_the_plugins_snapshot_is_written(programs, spike, tmp_path):
    source = '#include "board.h"\nint main(void) { for (;;) board_print("alive\\n"); }'
    (tmp_path / "main.c").write_text(source)
    elf, out = firmware.build(tmp_path / "fw.elf", tmp_path / "main.c"), tmp_path / "out"
    out.mkdir()
    os.mkfifo(out / "profile.html")
    with running(programs, elf, "-o", out, "--spike-plugin", "--", spike, ISA, elf) as live:
        live.stdout.readline()
        live.send_signal(signal.SIGUSR1)
        wait_until((out / "profile.json").exists, "the snapshot has begun")
        os.set_blocking(live.stdout.fileno(), False)
        for _ in range(50):
            wait_until(live.stdout.read, "Spike prints more", seconds=20)


def test_the_timer_waits_for_fifty_times_what_a_snapshot_took(programs, tmp_path):
    """Writing 200,000 addresses takes far over 40 ms, so the next is not due for two seconds."""
    rows = [f"{i} {0x100000 + 4 * i:#x} 0x13\n".encode() for i in range(200_001)]
    path = tmp_path / "profile.json"

    def has(instructions):
        with path.open() as file:
            return f'"instructions":{instructions},' in file.read(99)

    with running(programs, "-o", tmp_path, "--snapshot-every=1ms") as live:
        feed(live, b"".join(rows[:-1]))
        live.send_signal(signal.SIGUSR1)
        wait_until(lambda: path.exists() and has(200_000), "the snapshot is written")
        feed(live, rows[-1])
        time.sleep(2)
        assert has(200_000)

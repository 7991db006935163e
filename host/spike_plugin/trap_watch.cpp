/* Spike has no hook for traps, but it writes their epc and cause through pointers in the hart's
 * state, which no instruction writes through. Each of those gets a proxy. */
#include "spike_plugin/trap_watch.h"

#include <memory>
#include <riscv/processor.h>

#include <riscv/debug_rom_defines.h>

namespace {

/* What the proxies of one hart share. */
class watch {
public:
  watch(processor_t &hart, void (*trapped)(processor_t &, const rvp::trap &),
        void (*ended)(processor_t &))
      : processor(hart), on_trap(trapped), on_end(ended) {}
  watch(const watch &) = delete;
  watch &operator=(const watch &) = delete;
  ~watch() { on_end(processor); }

  enum role { epc, cause, debug_pc };

  /* The two writes come in either order, after the state's pc has become the vector. */
  void note(role written, reg_t value) {
    if (written == debug_pc)
      return on_trap(processor, {value, DEBUG_ROM_ENTRY, 0, false, false, false});
    values[written] = value;
    if (++writes % 2) return;
    reg_t interrupt = reg_t{1} << (processor.get_isa().get_max_xlen() - 1),
          code = values[cause] & (interrupt - 1);
    bool is_exception = !(values[cause] & interrupt);
    bool is_of_fetch = code == CAUSE_FETCH_ACCESS || code == CAUSE_FETCH_PAGE_FAULT ||
                       code == CAUSE_FETCH_GUEST_PAGE_FAULT;
    on_trap(processor,
            {values[epc], processor.get_state()->pc, is_exception ? code : code | reg_t{1} << 63,
             true, is_exception, is_of_fetch});
  }

private:
  processor_t &processor;
  void (*on_trap)(processor_t &, const rvp::trap &);
  void (*on_end)(processor_t &);
  reg_t values[2] = {};
  unsigned writes = 0;
};

class proxy : public csr_t {
public:
  proxy(processor_t &hart, csr_t_p csr, std::shared_ptr<watch> shared, watch::role kind)
      : csr_t(&hart, csr->address), real(std::move(csr)), observer(std::move(shared)), role(kind) {}
  reg_t read() const noexcept override { return real->read(); }

protected:
  bool unlogged_write(const reg_t value) noexcept override {
    real->write(value);
    observer->note(role, value);
    return false; /* The real one has logged it. */
  }

private:
  csr_t_p real;
  std::shared_ptr<watch> observer;
  watch::role role;
};

} // namespace

void rvp::watch_traps(processor_t &processor, void (*on_trap)(processor_t &, const trap &),
                      void (*on_end)(processor_t &)) {
  state_t &state = *processor.get_state();
  auto shared = std::make_shared<watch>(processor, on_trap, on_end);
  auto wrap = [&](csr_t_p &csr, watch::role role) {
    if (csr) csr = std::make_shared<proxy>(processor, csr, shared, role);
  };
  for (csr_t_p *csr : {&state.mepc, &state.nonvirtual_sepc, &state.vsepc}) wrap(*csr, watch::epc);
  for (csr_t_p *csr : {&state.mcause, &state.nonvirtual_scause, &state.vscause})
    wrap(*csr, watch::cause);
  wrap(state.dpc, watch::debug_pc);
}

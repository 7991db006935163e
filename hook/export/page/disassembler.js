// The text of an instruction word, as llvm-objdump prints it. A simulator writes this page too, and
// must not run other programs for it. It knows I, M, A, F, D, Zfh, C, Zcb, Zcmp, Zcmt, Zba, Zbb, Zbc,
// Zbs, Zicond and the CSR instructions.
"use strict";

const numbered = (prefix, first, last) =>
  Array.from({ length: last - first + 1 }, (_, index) => `${prefix}${first + index}`);

const INTEGER_REGISTERS = [
  ..."zero ra sp gp tp t0 t1 t2 s0 s1".split(" "),
  ...[numbered("a", 0, 7), numbered("s", 2, 11), numbered("t", 3, 6)].flat(),
];
const FLOAT_REGISTERS = [
  ...[numbered("ft", 0, 7), numbered("fs", 0, 1), numbered("fa", 0, 7)].flat(),
  ...[numbered("fs", 2, 11), numbered("ft", 8, 11)].flat(),
];

// The others show as numbers.
const CSR_NAMES = new Map(
  Object.entries({
    0x001: "fflags frm fcsr",
    0x100: "sstatus - - - sie stvec scounteren",
    0x140: "sscratch sepc scause stval sip",
    0x180: "satp",
    0x300: "mstatus misa medeleg mideleg mie mtvec mcounteren",
    0x340: "mscratch mepc mcause mtval mip",
    0xf14: "mhartid",
  }).flatMap(([first, names]) => names.split(" ").map((name, at) => [Number(first) + at, name])),
);

// By funct7, and then by funct3.
const REGISTER_OPERATIONS = {
  0x00: "add sll slt sltu xor srl or and",
  0x01: "mul mulh mulhsu mulhu div divu rem remu",
  0x05: "- clmul clmulr clmulh min minu max maxu",
  0x07: "- - - - - czero.eqz - czero.nez",
  0x10: "- - sh1add - sh2add - sh3add",
  0x14: "- bset",
  0x20: "sub - - - xnor sra orn andn",
  0x24: "- bclr - - - bext",
  0x30: "- rol - - - ror",
  0x34: "- binv",
};
const WORD_OPERATIONS = {
  0x00: "addw sllw - - - srlw",
  0x01: "mulw - - - divw divuw remw remuw",
  0x04: "add.uw",
  0x10: "- - sh1add.uw - sh2add.uw - sh3add.uw",
  0x20: "subw - - - - sraw",
  0x30: "- rolw - - - rorw",
};
// By the six bits above the amount: to the left, and to the right.
const SHIFTS = {
  0x00: "slli srli",
  0x0a: "bseti",
  0x10: "- srai",
  0x12: "bclri bexti",
  0x18: "- rori",
  0x1a: "binvi",
};
const WORD_SHIFTS = { 0x00: "slliw srliw", 0x02: "slli.uw", 0x10: "- sraiw", 0x18: "- roriw" };
// By the word without its two registers.
const UNARY_OPERATIONS = {
  0x60001013: "clz",
  0x60101013: "ctz",
  0x60201013: "cpop",
  0x60401013: "sext.b",
  0x60501013: "sext.h",
  0x6000101b: "clzw",
  0x6010101b: "ctzw",
  0x6020101b: "cpopw",
  0x28705013: "orc.b",
  0x69805013: "rev8",
  0x6b805013: "rev8",
  0x08004033: "zext.h",
  0x0800403b: "zext.h",
};
const WHOLE_WORDS = {
  0x00000073: "ecall",
  0x00100073: "ebreak",
  0x10200073: "sret",
  0x30200073: "mret",
  0x7b200073: "dret",
  0x10500073: "wfi",
  0x0000100f: "fence.i",
  0x0ff0000f: "fence",
  0x8330000f: "fence.tso",
  0xc0001073: "unimp",
};

// The first that fits applies.
const ALIASES = [
  [/^addi zero, zero, 0$/, "nop"],
  [/^addi (\w+), zero,/, "li $1,"],
  [/^addi (.*), 0$/, "mv $1"],
  [/^addiw (.*), 0$/, "sext.w $1"],
  [/^add\.uw (.*), zero$/, "zext.w $1"],
  [/^xori (.*), -1$/, "not $1"],
  [/^sub(w?) (\w+), zero,/, "neg$1 $2,"],
  [/^sltiu (.*), 1$/, "seqz $1"],
  [/^sltu (\w+), zero,/, "snez $1,"],
  [/^slt (.*), zero$/, "sltz $1"],
  [/^slt (\w+), zero,/, "sgtz $1,"],
  [/^bge zero,/, "blez"],
  [/^(beq|bne|blt|bge) (\w+), zero,/, "$1z $2,"],
  [/^blt zero,/, "bgtz"],
  [/^jal zero,/, "j"],
  [/^jal ra,/, "jal"],
  [/^jalr zero, 0\(ra\)$/, "ret"],
  [/^jalr zero, (?:0\((\w+)\)|(.*))$/, "jr $1$2"],
  [/^jalr ra, (?:0\((\w+)\)|(.*))$/, "jalr $1$2"],
  [/^jalr (\w+), 0\((\w+)\)$/, "jalr $1, $2"],
  [/^csrrs (.*), zero$/, "csrr $1"],
  [/^csrr([wsc]i?) zero,/, "csr$1"],
  [/^fsgnj(\.. \w+, (\w+)), \2$/, "fmv$1"],
  [/^fsgnjn(\.. \w+, (\w+)), \2$/, "fneg$1"],
  [/^fsgnjx(\.. \w+, (\w+)), \2$/, "fabs$1"],
  [/^sfence\.vma zero, zero$/, "sfence.vma"],
  [/^(sfence\.vma \w+), zero$/, "$1"],
];

// Each method gives a mnemonic and its operands. The mnemonic is undefined if there is none.
class InstructionWord {
  target = null; // Of a direct jump or branch, as a BigInt.

  // `elf` is a row of the profile's.
  constructor({ address, word }, { xlen, arch }) {
    Object.assign(this, { address: BigInt(address), word: Number(word), xlen, arch });
  }

  // Null if it is not known.
  text() {
    const [name, ...operands] = ((this.word & 3) === 3 ? this.#full() : this.#compressed()) ?? [];
    if (!name || !this.word || /undefined/.test(name + operands)) return null;
    const text = `${name} ${operands.join(", ")}`.trim();
    const alias = ALIASES.find(([pattern]) => pattern.test(text));
    return alias ? text.replace(...alias) : text;
  }

  // Joins ranges of bits, most significant first: bits(12, [6, 2]).
  #bits(...ranges) {
    return ranges.reduce((value, range) => {
      const [high, low = high] = [range].flat();
      return (value << (high - low + 1)) | ((this.word >>> low) & ((1 << (high - low + 1)) - 1));
    }, 0);
  }

  #signed(...ranges) {
    const widths = ranges.map((range) => (range.length ? range[0] - range[1] + 1 : 1));
    const unused = widths.reduce((left, width) => left - width, 32);
    return (this.#bits(...ranges) << unused) >> unused;
  }

  #jumpBy(...ranges) {
    this.target = BigInt.asUintN(this.xlen, this.address + BigInt(2 * this.#signed(...ranges)));
    return `0x${this.target.toString(16)}`;
  }

  #fields(registers) {
    return [7, 15, 20, 27].map((low) => registers[this.#bits([low + 4, low])]);
  }

  #full() {
    const [rd, rs1, rs2] = this.#fields(INTEGER_REGISTERS);
    const [fd, , fs2] = this.#fields(FLOAT_REGISTERS);
    const [opcode, funct3, funct7] = [
      this.#bits([6, 0]),
      this.#bits([14, 12]),
      this.#bits([31, 25]),
    ];
    const immediate = this.#signed([31, 20]);
    const [source, destination] = [immediate, this.#signed([31, 25], [11, 7])].map(
      (offset) => `${offset}(${rs1})`,
    );
    const unary = UNARY_OPERATIONS[(this.word & 0xfff0707f) >>> 0];
    if (unary) return [unary, rd, rs1];
    if (WHOLE_WORDS[this.word]) return [WHOLE_WORDS[this.word]];
    switch (opcode) {
      case 0x03:
        return [nth("lb lh lw ld lbu lhu lwu", funct3), rd, source];
      case 0x07:
        return [nth("- flh flw fld", funct3), fd, source];
      case 0x23:
        return [nth("sb sh sw sd", funct3), rs2, destination];
      case 0x27:
        return [nth("- fsh fsw fsd", funct3), fs2, destination];
      case 0x13:
      case 0x1b: {
        const [shifts, others] =
          opcode === 0x13 ? [SHIFTS, "addi - slti sltiu xori - ori andi"] : [WORD_SHIFTS, "addiw"];
        if (funct3 % 4 !== 1) return [nth(others, funct3), rd, rs1, immediate];
        return [nth(shifts[funct7 >> 1], funct3 >> 2), rd, rs1, this.#bits([25, 20])];
      }
      case 0x33:
        return [nth(REGISTER_OPERATIONS[funct7], funct3), rd, rs1, rs2];
      case 0x3b:
        return [nth(WORD_OPERATIONS[funct7], funct3), rd, rs1, rs2];
      case 0x17:
        return ["auipc", rd, `0x${this.#bits([31, 12]).toString(16)}`];
      case 0x37:
        return ["lui", rd, `0x${this.#bits([31, 12]).toString(16)}`];
      case 0x63:
        return [
          nth("beq bne - - blt bge bltu bgeu", funct3),
          rs1,
          rs2,
          this.#jumpBy(31, 7, [30, 25], [11, 8]),
        ];
      case 0x67:
        return [nth("jalr", funct3), rd, source];
      case 0x6f:
        return ["jal", rd, this.#jumpBy(31, [19, 12], 20, [30, 21])];
      case 0x0f: {
        const kinds = (low) =>
          [..."iorw"].filter((_, index) => this.#bits(low + 3 - index)).join("") || 0;
        return [nth("fence", funct3), kinds(24), kinds(20)];
      }
      case 0x2f:
        return this.#atomic();
      case 0x73: {
        if (!funct3 && funct7 === 9) return ["sfence.vma", rs1, rs2];
        const csr =
          nth(CSR_NAMES.get(immediate & 0xfff), 0) ?? `0x${(immediate & 0xfff).toString(16)}`;
        return [
          nth("- csrrw csrrs csrrc - csrrwi csrrsi csrrci", funct3),
          rd,
          csr,
          funct3 & 4 ? this.#bits([19, 15]) : rs1,
        ];
      }
      default:
        return this.#float(opcode, funct3);
    }
  }

  #atomic() {
    const [rd, rs1, rs2] = this.#fields(INTEGER_REGISTERS);
    const funct5 = this.#bits([31, 27]);
    const name =
      funct5 % 4
        ? nth("- amoswap lr sc", funct5)
        : nth("amoadd amoxor amoor amoand amomin amomax amominu amomaxu", funct5 / 4);
    const suffix =
      nth("- - .w .d", this.#bits([14, 12])) + ["", ".rl", ".aq", ".aqrl"][this.#bits([26, 25])];
    return [`${name}${suffix}`, rd, ...(name === "lr" ? [] : [rs2]), `(${rs1})`];
  }

  #float(opcode, funct3) {
    const [rd, rs1] = this.#fields(INTEGER_REGISTERS);
    const [fd, fs1, fs2, fs3] = this.#fields(FLOAT_REGISTERS);
    const [size, funct5, other] = [
      "sdh"[this.#bits([26, 25])],
      this.#bits([31, 27]),
      this.#bits([24, 20]),
    ];
    const rounding = funct3 === 7 ? [] : [nth("rne rtz rdn rup rmm", funct3)];
    const [integer, raw] = [nth("w wu l lu", other), size === "s" ? "w" : size];
    // A conversion that is always exact leaves its rounding mode at 0.
    const unlessExact = (isExact) => (!isExact || funct3 % 7 ? rounding : funct3 ? ["dyn"] : []);
    const fused = nth("fmadd fmsub fnmsub fnmadd", (opcode - 0x43) / 4);
    if (fused) return [`${fused}.${size}`, fd, fs1, fs2, fs3, ...rounding];
    if (opcode !== 0x53) return null;
    switch (funct5) {
      case 0x04:
        return [`${nth("fsgnj fsgnjn fsgnjx", funct3)}.${size}`, fd, fs1, fs2];
      case 0x05:
        return [`${nth("fmin fmax", funct3)}.${size}`, fd, fs1, fs2];
      case 0x08:
        return [
          `fcvt.${size}.${"sdh"[other]}`,
          fd,
          fs1,
          ...unlessExact(size === "d" || other === 2),
        ];
      case 0x0b:
        return [`fsqrt.${size}`, fd, fs1, ...rounding];
      case 0x14:
        return [`${nth("fle flt feq", funct3)}.${size}`, rd, fs1, fs2];
      case 0x18:
        return [`fcvt.${integer}.${size}`, rd, fs1, ...rounding];
      case 0x1a:
        return [`fcvt.${size}.${integer}`, fd, rs1, ...unlessExact(size === "d" && other < 2)];
      case 0x1c:
        return other ? null : [nth(`fmv.x.${raw} fclass.${size}`, funct3), rd, fs1];
      case 0x1e:
        return other || funct3 ? null : [`fmv.${raw}.x`, fd, rs1];
      default:
        return [`${nth("fadd fsub fmul fdiv", funct5)}.${size}`, fd, fs1, fs2, ...rounding];
    }
  }

  #compressed() {
    const funct3 = this.#bits([15, 13]);
    const [rd, rs2] = [this.#bits([11, 7]), this.#bits([6, 2])].map((at) => INTEGER_REGISTERS[at]);
    const [high, low] = [this.#bits([9, 7]), this.#bits([4, 2])].map(
      (at) => INTEGER_REGISTERS[8 + at],
    );
    const small = this.#signed(12, [6, 2]);
    const jump = (link) => ["jal", link, this.#jumpBy(12, 8, [10, 9], 6, 7, 2, 11, [5, 3])];
    const branch = (name) => [name, high, "zero", this.#jumpBy(12, [6, 5], 2, [11, 10], [4, 3])];
    // In octal: the quadrant, and then funct3.
    switch (8 * this.#bits([1, 0]) + funct3) {
      case 0o00:
        return ["addi", low, "sp", 4 * this.#bits([10, 7], [12, 11], 5, 6)];
      case 0o04:
        return this.#narrowAccess(low, high);
      case 0o10:
        return ["addi", rd, rd, small];
      case 0o11:
        return this.xlen === 32 ? jump("ra") : ["addiw", rd, rd, small];
      case 0o12:
        return ["li", rd, small];
      case 0o13:
        if (rd === "sp") return ["addi", rd, rd, 16 * this.#signed(12, [4, 3], 5, 2, 6)];
        return ["lui", rd, `0x${(small & 0xfffff).toString(16)}`];
      case 0o14:
        return this.#compressedArithmetic(high, low, small);
      case 0o15:
        return jump("zero");
      case 0o16:
        return branch("beq");
      case 0o17:
        return branch("bne");
      case 0o20:
        return ["slli", rd, rd, small & 63];
      case 0o24:
        if (rs2 !== "zero") return this.#bits(12) ? ["add", rd, rd, rs2] : ["mv", rd, rs2];
        return rd === "zero" ? ["ebreak"] : ["jalr", this.#bits(12) ? "ra" : "zero", `0(${rd})`];
      case 0o25:
        return /_zc(mp|mt|e)/.test(this.arch) ? this.#zcm() : this.#compressedAccess(funct3);
      default:
        return this.#compressedAccess(funct3);
    }
  }

  #compressedAccess(funct3) {
    const [isStore, isOnStack] = [funct3 > 4, this.#bits(1)];
    const form = [
      "",
      "f_d",
      "_w",
      this.xlen === 32 && !this.arch.includes("_zclsd") ? "f_w" : "_d",
    ][funct3 % 4];
    const registers = form.startsWith("f") ? FLOAT_REGISTERS : INTEGER_REGISTERS;
    // The offsets of a word, and of a doubleword.
    const [value, ...offsets] = !isOnStack
      ? [8 + this.#bits([4, 2]), this.#bits(5, [12, 10], 6), this.#bits([6, 5], [12, 10])]
      : isStore
        ? [this.#bits([6, 2]), this.#bits([8, 7], [12, 9]), this.#bits([9, 7], [12, 10])]
        : [this.#bits([11, 7]), this.#bits([3, 2], 12, [6, 4]), this.#bits([4, 2], 12, [6, 5])];
    const offset = form.endsWith("w") ? 4 * offsets[0] : 8 * offsets[1];
    const base = isOnStack ? "sp" : INTEGER_REGISTERS[8 + this.#bits([9, 7])];
    return [form.replace("_", isStore ? "s" : "l"), registers[value], `${offset}(${base})`];
  }

  #narrowAccess(value, base) {
    const kind = this.#bits([12, 10]);
    const name = nth(`lbu ${this.#bits(6) ? "lh" : "lhu"} sb sh`, kind);
    return [name, value, `${kind % 2 ? 2 * this.#bits(5) : this.#bits(5, 6)}(${base})`];
  }

  #compressedArithmetic(rd, rs2, small) {
    const kind = this.#bits([11, 10]);
    if (kind < 3) return [nth("srli srai andi", kind), rd, rd, kind === 2 ? small : small & 63];
    const binary = nth("sub xor or and subw addw mul", this.#bits(12, [6, 5]));
    if (binary) return [binary, rd, rd, rs2];
    const unary = this.#bits([4, 2]);
    return unary
      ? [nth("- sext.b zext.h sext.h zext.w not", unary), rd, rd]
      : ["andi", rd, rd, 255];
  }

  #zcm() {
    const kind = this.#bits([12, 10]);
    if (kind === 0) return [this.#bits([9, 2]) < 32 ? "cm.jt" : "cm.jalt", this.#bits([9, 2])];
    if (kind === 3)
      return [
        nth("- cm.mvsa01 - cm.mva01s", this.#bits([6, 5])),
        `s${this.#bits([9, 7])}`,
        `s${this.#bits([4, 2])}`,
      ];
    const name = nth("cm.push - cm.pop - cm.popretz - cm.popret", this.#bits([12, 8]) - 0x18);
    const saved = this.#bits([7, 4]) === 15 ? 12 : this.#bits([7, 4]) - 4;
    const bytes = 16 * (Math.ceil(((saved + 1) * this.xlen) / 128) + this.#bits([3, 2]));
    const list = ["{ra}", "{ra, s0}"][saved] ?? `{ra, s0-s${saved - 1}}`;
    return saved < 0 ? null : [name, list, name === "cm.push" ? -bytes : bytes];
  }
}

// One of the words of a list, in which "-" holds a place.
function nth(list, index) {
  const word = list?.split(" ")[index];
  return word === "-" ? undefined : word;
}

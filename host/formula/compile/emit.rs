//! The PTX of one piece of a formula.
//!
//! Each thread takes [`LANES`] adjacent elements, so a slot is that many registers. The steps
//! become straight-line code. Additions, subtractions and multiplications are written directly, and
//! every other operation is its [`Routine`], inlined or called.

use super::count::Counter;
use super::routine::{Routine, literal, routine};
use crate::formula::schedule::{Operands, Slot, Source, Step};
use crate::formula::tuning::compiled::{RESIDENT, THREADS};
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::mem::offset_of;
use std::sync::Arc;
use warpwise_gpu::__private::{Packet, TableAxis};
use warpwise_gpu::kernels::formula::{Frame, LANES, Op, binding};

pub const ENTRY: &str = "warpwise_formula";

/// Everything that the code depends on, apart from the formula.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Target {
    pub sm: u32,
    pub double: bool,
    pub rank: usize,
    /// The kind of each binding.
    pub kinds: Vec<u8>,
    /// Whether the one result is counted in a histogram, and not stored.
    pub counts: bool,
}

macro_rules! put {
    ($text:expr, $($format:tt)*) => {
        _ = writeln!($text, $($format)*)
    };
}

struct Emitter<'a> {
    target: &'a Target,
    /// The size of an element, in bytes and in bits.
    bytes: usize,
    bits: usize,
    routines: BTreeMap<Op, Arc<Routine>>,
    /// In the piece that counts the result.
    counter: Option<Counter>,
    code: String,
}

pub fn piece(target: &Target, slots: usize, steps: &[Step]) -> String {
    let bytes = if target.double { 8 } else { 4 };
    let counts = target.counts && steps.iter().any(|step| matches!(step, Step::Store { .. }));
    // Its table follows the bindings.
    let table = 8 * target.kinds.len() * (binding::HEADER_WORDS + target.rank);
    let counter = counts.then_some(Counter { double: target.double, table });
    let mut emitter = Emitter {
        target,
        bytes,
        bits: 8 * bytes,
        routines: BTreeMap::new(),
        counter,
        code: String::new(),
    };
    emitter.prologue(slots);
    if target.kinds.contains(&(binding::STRIDED as u8)) {
        emitter.coordinates();
    }
    steps.iter().for_each(|step| emitter.step(step));
    emitter.code += &counter.map_or("$done:\n".into(), Counter::end);

    let mut module = routine(Op::Same, target.double, target.sm).header.clone();
    let mut written = HashSet::new();
    for (op, routine) in &emitter.routines {
        module.extend(routine.items.iter().map(String::as_str).filter(|it| written.insert(*it)));
        if !routine.in_line {
            module += &emitter.function(*op, routine);
        }
    }
    module.extend(counter.map(Counter::declarations));
    let packet = size_of::<Packet<Frame>>();
    let blocks = (RESIDENT / THREADS * 4 / bytes).max(1);
    put!(module, ".visible .entry {ENTRY}(.param .align 8 .b8 packet[{packet}])");
    put!(module, ".maxntid {THREADS} .minnctapersm {blocks}\n{{\n{}ret;\n}}", emitter.code);
    module
}

/// `%{name}{first}` and the registers after it, `count` in all.
fn list(name: &str, first: usize, count: usize) -> String {
    (first..first + count).map(|index| format!("%{name}{index}")).collect::<Vec<_>>().join(", ")
}

impl Emitter<'_> {
    /// Declares the registers, and sets these:
    ///
    /// - `%left`: the elements from this thread's first one to the end.
    /// - `%dense`: this thread's offset in a dense binding, in bytes.
    /// - `%row`: its address in row 0 of the scratch buffer.
    /// - `%whole`: whether it can use vector accesses in dense bindings.
    /// - `%single{lane}`: whether that lane exists and needs a scalar access instead.
    fn prologue(&mut self, slots: usize) {
        let Self { bytes, bits, code, counter, .. } = self;
        put!(code, ".reg .b{bits} %v<{}>, %a<{}>, %z<{LANES}>;", LANES * slots.max(1), 3 * LANES);
        put!(
            code,
            ".reg .b64 %axes, %bindings, %scratch, %row, %pitch, %dense, %at, %base, %wide;"
        );
        put!(code, ".reg .b32 %block, %first, %start, %count, %aligned, %local, %left, %t<5>;");
        put!(code, ".reg .pred %whole, %single<{LANES}>, %test;");
        let fields = [
            ("b64 %axes", offset_of!(Frame, axes)),
            ("b64 %bindings", offset_of!(Frame, bindings)),
            ("b64 %scratch", offset_of!(Frame, scratch)),
            ("b64 %pitch", offset_of!(Frame, pitch)),
            ("b32 %first", offset_of!(Frame, start)),
            ("b32 %count", offset_of!(Frame, count)),
            ("b32 %aligned", offset_of!(Frame, aligned)),
        ];
        for (register, offset) in fields {
            let offset = offset_of!(Packet<Frame>, arguments) + offset;
            put!(code, "ld.param.{register}, [packet+{offset}];");
        }
        put!(code, "mov.u32 %block, %ctaid.x;");
        code.extend(counter.map(Counter::start));
        put!(
            code,
            "mov.u32 %t2, %tid.x;
            mad.lo.u32 %local, %block, {THREADS}, %t2;
            mul.lo.u32 %local, %local, {LANES};
            setp.ge.u32 %test, %local, %count;
            @%test bra $done;
            sub.u32 %left, %count, %local;
            add.u32 %start, %first, %local;
            mad.wide.u32 %row, %local, {bytes}, %scratch;
            mul.wide.u32 %dense, %start, {bytes};
            setp.ne.u32 %test, %aligned, 0;
            setp.ge.and.u32 %whole, %left, {LANES}, %test;"
        );
        for lane in 0..LANES {
            put!(code, "setp.gt.and.u32 %single{lane}, %left, {lane}, !%whole;");
        }
    }

    /// Sets `%c{axis * LANES + lane}` to each lane's coordinates. A lane past the end repeats the
    /// last element.
    ///
    /// This is the PTX form of the walk that `gpu/src/walk.rs` defines: `Divisor::divide` gives the
    /// arithmetic, and [`TableAxis`] the layout.
    fn coordinates(&mut self) {
        let code = &mut self.code;
        let last = self.target.rank - 1;
        // An axis is loaded into `%t0` to `%t3`. The register of its padding takes the quotient.
        let [len, multiplier, shift, quotient] = TableAxis::WORDS.map(|word| format!("%t{word}"));
        put!(code, ".reg .b32 %c<{}>;\nsub.u32 %t0, %left, 1;", (last + 1) * LANES);
        let rest = |lane| format!("%c{}", last * LANES + lane);
        for lane in 0..LANES {
            put!(code, "min.u32 %t1, %t0, {lane};\nadd.u32 {}, %start, %t1;", rest(lane));
        }
        for axis in 0..last {
            let offset = axis * size_of::<TableAxis>();
            put!(code, "ld.global.nc.v4.u32 {{%t0, %t1, %t2, %t3}}, [%axes+{offset}];");
            for lane in 0..LANES {
                let rest = rest(lane);
                let coordinate = axis * LANES + lane;
                put!(
                    code,
                    "mad.hi.u32 {quotient}, {rest}, {multiplier}, {rest};
                    shr.u32 {quotient}, {quotient}, {shift};
                    mul.lo.u32 %t4, {quotient}, {len};
                    sub.u32 %c{coordinate}, {rest}, %t4;
                    mov.u32 {rest}, {quotient};"
                );
            }
        }
    }

    fn operand(&self, source: Source, lane: usize) -> String {
        match source {
            Source::Value(slot) => format!("%v{}", usize::from(slot) * LANES + lane),
            Source::Constant(value) => literal(value, self.target.double),
        }
    }

    /// Moves the lanes from `%{name}{first}` to or from `address`, 16 bytes at a time.
    fn vectors(&self, access: &str, address: &str, name: &str, first: usize) -> String {
        let width = 16 / self.bytes;
        let bits = self.bits;
        let part = |part| {
            let registers = list(name, first + part * width, width);
            let offset = 16 * part;
            match access.contains("ld.") {
                true => {
                    format!("{access}.v{width}.b{bits} {{{registers}}}, [{address}+{offset}];\n")
                }
                false => {
                    format!("{access}.v{width}.b{bits} [{address}+{offset}], {{{registers}}};\n")
                }
            }
        };
        (0..LANES / width).map(part).collect()
    }

    fn step(&mut self, step: &Step) {
        match *step {
            Step::Load { binding, to } => self.load(binding as usize, usize::from(to) * LANES),
            Step::Store { binding, from } => match self.counter {
                Some(counter) => self.code += &counter.count(usize::from(from) * LANES),
                None => self.store(binding as usize, from),
            },
            Step::Spill { row, from } => self.scratch("st.global", row, from),
            Step::Restore { row, to } => self.scratch("ld.global", row, to),
            Step::Apply { op, operands, to } => self.apply(op, operands, usize::from(to) * LANES),
        }
    }

    fn scratch(&mut self, access: &str, row: u32, slot: Slot) {
        put!(self.code, "mad.lo.u64 %at, %pitch, {row}, %row;");
        self.code += &self.vectors(access, "%at", "v", usize::from(slot) * LANES);
    }

    /// The address of a word of a binding.
    fn word(&self, binding: usize, word: usize) -> String {
        format!("[%bindings+{}]", 8 * (binding * (binding::HEADER_WORDS + self.target.rank) + word))
    }

    fn dense_address(&mut self, binding: usize) {
        let head = self.word(binding, 0);
        put!(self.code, "ld.global.nc.u64 %at, {head};\nadd.u64 %at, %at, %dense;");
    }

    fn load(&mut self, binding: usize, first: usize) {
        let Self { bytes, bits, .. } = *self;
        let head = self.word(binding, 0);
        let lanes = (0..LANES).map(|lane| (lane, first + lane));
        match u64::from(self.target.kinds[binding]) {
            binding::NUMBER => {
                put!(self.code, "ld.global.nc.b{bits} %z0, {head};");
                lanes.for_each(|(_, to)| put!(self.code, "mov.b{bits} %v{to}, %z0;"));
            }
            binding::DENSE => {
                self.dense_address(binding);
                lanes.clone().for_each(|(_, to)| put!(self.code, "mov.b{bits} %v{to}, 0;"));
                self.code += &self.vectors("@%whole ld.global.nc", "%at", "v", first);
                for (lane, to) in lanes {
                    let offset = lane * bytes;
                    put!(self.code, "@%single{lane} ld.global.nc.b{bits} %v{to}, [%at+{offset}];");
                }
            }
            _ => {
                for (lane, to) in lanes {
                    put!(self.code, "ld.global.nc.u64 %at, {head};");
                    for axis in 0..self.target.rank {
                        let stride = self.word(binding, binding::HEADER_WORDS + axis);
                        let index = axis * LANES + lane;
                        put!(self.code, "ld.global.nc.u64 %base, {stride};");
                        put!(self.code, "cvt.u64.u32 %wide, %c{index};");
                        put!(self.code, "mad.lo.u64 %at, %wide, %base, %at;");
                    }
                    put!(self.code, "ld.global.nc.b{bits} %v{to}, [%at];");
                }
            }
        }
    }

    /// Every NaN is stored as the canonical one, as on the tape.
    fn store(&mut self, binding: usize, from: Slot) {
        let Self { bytes, bits, .. } = *self;
        let nan = if self.target.double { "0x7FF8000000000000" } else { "0x7FC00000" };
        self.dense_address(binding);
        for lane in 0..LANES {
            let value = self.operand(Source::Value(from), lane);
            let offset = lane * bytes;
            put!(
                self.code,
                "mov.b{bits} %z{lane}, {value};
                setp.nan.f{bits} %test, %z{lane}, %z{lane};
                selp.b{bits} %z{lane}, {nan}, %z{lane}, %test;
                @%single{lane} st.global.b{bits} [%at+{offset}], %z{lane};"
            );
        }
        self.code += &self.vectors("@%whole st.global", "%at", "z", 0);
    }

    fn apply(&mut self, op: Op, operands: Operands, first: usize) {
        let bits = self.bits;
        // These are the commonest operations. An explicit rounding mode stops the driver fusing
        // them.
        let plain = [(Op::Add, "add"), (Op::Sub, "sub"), (Op::Mul, "mul")];
        if let Some((_, name)) = plain.iter().find(|(plain, _)| *plain == op) {
            for lane in 0..LANES {
                let (a, b) =
                    (self.operand(operands.get(0), lane), self.operand(operands.get(1), lane));
                put!(self.code, "{name}.rn.f{bits} %v{}, {a}, {b};", first + lane);
            }
            return;
        }
        let routine = match self.routines.get(&op) {
            Some(routine) => routine.clone(),
            None => routine(op, self.target.double, self.target.sm),
        };
        for index in 0..op.arity() * LANES {
            let value = self.operand(operands.get(index / LANES), index % LANES);
            put!(self.code, "mov.b{bits} %a{index}, {value};");
        }
        if routine.in_line {
            put!(self.code, "{{\n{}}}", routine.body.replace("ret;\n", ""));
            (0..LANES)
                .for_each(|lane| put!(self.code, "mov.b{bits} %v{}, %z{lane};", first + lane));
        } else {
            let (size, arguments) = (LANES * self.bytes, list("a", 0, op.arity() * LANES));
            let collect = self.vectors("ld.param", "result", "v", first);
            put!(self.code, "{{\n.param .align 16 .b8 result[{size}];");
            put!(self.code, "call.uni (result), warpwise_{op:?}, ({arguments});\n{collect}}}");
        }
        self.routines.insert(op, routine);
    }

    fn function(&self, op: Op, routine: &Routine) -> String {
        let (bits, size) = (self.bits, LANES * self.bytes);
        let parameter = |index| format!(".reg .b{bits} %a{index}");
        let parameters = (0..op.arity() * LANES).map(parameter).collect::<Vec<_>>().join(", ");
        let deliver = self.vectors("st.param", "result", "z", 0) + "ret;\n";
        format!(
            ".func (.param .align 16 .b8 result[{size}]) warpwise_{op:?}({parameters})\n\
             {{\n.reg .b{bits} %z<{LANES}>;\n{}}}\n",
            routine.body.replace("ret;\n", &deliver)
        )
    }
}

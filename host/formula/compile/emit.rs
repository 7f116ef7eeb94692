//! The PTX of one piece of a formula. Each thread takes [`LANES`] adjacent elements.

use super::routine::{Routine, routine};
use crate::Result;
use crate::formula::step::{Operands, Slot, Source, Step};
use crate::formula::tuning::compiled::{RESIDENT, THREADS};
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::mem::offset_of;
use std::sync::Arc;
use warpwise_gpu::__private::Packet;
use warpwise_gpu::kernels::formula::{Axis, Frame, LANES, Op, port};

pub const ENTRY: &str = "warpwise_formula";

/// All that the code depends on, but for the formula.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Target {
    pub sm: u32,
    pub double: bool,
    pub rank: usize,
    /// The kind of each port.
    pub kinds: Vec<u8>,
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
    code: String,
}

pub fn piece(target: &Target, slots: usize, steps: &[Step]) -> Result<String> {
    let (bytes, routines, code) =
        (if target.double { 8 } else { 4 }, BTreeMap::new(), String::new());
    let mut emitter = Emitter { target, bytes, bits: 8 * bytes, routines, code };
    emitter.prologue(slots);
    if target.kinds.contains(&(port::STRIDED as u8)) {
        emitter.coordinates();
    }
    steps.iter().try_for_each(|step| emitter.step(step))?;

    let mut module = routine(Op::Same, target.double, target.sm)?.header.clone();
    let mut written = HashSet::new();
    for (op, routine) in &emitter.routines {
        module.extend(routine.items.iter().map(String::as_str).filter(|it| written.insert(*it)));
        if !routine.in_line {
            module += &emitter.function(*op, routine);
        }
    }
    let (packet, blocks) = (size_of::<Packet<Frame>>(), (RESIDENT / THREADS * 4 / bytes).max(1));
    put!(module, ".visible .entry {ENTRY}(.param .align 8 .b8 packet[{packet}])");
    put!(module, ".maxntid {THREADS} .minnctapersm {blocks}\n{{\n{}ret;\n}}", emitter.code);
    Ok(module)
}

/// `%{name}{first}` and the registers after it, `count` in all.
fn list(name: &str, first: usize, count: usize) -> String {
    (first..first + count).map(|index| format!("%{name}{index}")).collect::<Vec<_>>().join(", ")
}

impl Emitter<'_> {
    /// Sets `%dense` and `%row` to this thread's offset in a port and its address in the scratch,
    /// `%whole` if it can use vectors in dense ports, and `%single0..` for its lanes if not.
    fn prologue(&mut self, slots: usize) {
        let Self { bytes, bits, code, .. } = self;
        put!(code, ".reg .b{bits} %v<{}>, %a<{}>, %z<{LANES}>;", LANES * slots.max(1), 3 * LANES);
        put!(code, ".reg .b64 %axes, %ports, %row, %pitch, %dense, %at, %base, %wide;");
        put!(code, ".reg .b32 %start, %count, %aligned, %local, %left, %t<5>;");
        put!(code, ".reg .pred %whole, %single<{LANES}>, %test;");
        let fields = [
            ("b64 %axes", offset_of!(Frame, axes)),
            ("b64 %ports", offset_of!(Frame, ports)),
            ("b64 %row", offset_of!(Frame, scratch)),
            ("b64 %pitch", offset_of!(Frame, pitch)),
            ("b32 %start", offset_of!(Frame, start)),
            ("b32 %count", offset_of!(Frame, count)),
            ("b32 %aligned", offset_of!(Frame, aligned)),
        ];
        for (register, offset) in fields {
            let offset = offset_of!(Packet<Frame>, arguments) + offset;
            put!(code, "ld.param.{register}, [packet+{offset}];");
        }
        put!(
            code,
            "mov.u32 %t0, %ctaid.x; mov.u32 %t1, %ntid.x; mov.u32 %t2, %tid.x;
            mad.lo.u32 %local, %t0, %t1, %t2;
            mul.lo.u32 %local, %local, {LANES};
            setp.ge.u32 %test, %local, %count;
            @%test ret;
            sub.u32 %left, %count, %local;
            add.u32 %start, %start, %local;
            mad.wide.u32 %row, %local, {bytes}, %row;
            mul.wide.u32 %dense, %start, {bytes};
            setp.ne.u32 %test, %aligned, 0;
            setp.ge.and.u32 %whole, %left, {LANES}, %test;"
        );
        for lane in 0..LANES {
            put!(code, "setp.gt.and.u32 %single{lane}, %left, {lane}, !%whole;");
        }
    }

    /// Sets `%c{axis * LANES + lane}`, dividing as `Divisor` does. A lane past the end repeats the
    /// last element.
    fn coordinates(&mut self) {
        let (code, last) = (&mut self.code, self.target.rank - 1);
        put!(code, ".reg .b32 %c<{}>;\nsub.u32 %t0, %left, 1;", (last + 1) * LANES);
        let rest = |lane| format!("%c{}", last * LANES + lane);
        for lane in 0..LANES {
            put!(code, "min.u32 %t1, %t0, {lane};\nadd.u32 {}, %start, %t1;", rest(lane));
        }
        for axis in 0..last {
            let offset = axis * size_of::<Axis>();
            put!(code, "ld.global.nc.v4.u32 {{%t0, %t1, %t2, %t3}}, [%axes+{offset}];");
            for lane in 0..LANES {
                let (rest, coordinate) = (rest(lane), axis * LANES + lane);
                put!(
                    code,
                    "mad.hi.u32 %t3, {rest}, %t1, {rest};
                    shr.u32 %t3, %t3, %t2;
                    mul.lo.u32 %t4, %t3, %t0;
                    sub.u32 %c{coordinate}, {rest}, %t4;
                    mov.u32 {rest}, %t3;"
                );
            }
        }
    }

    fn operand(&self, source: Source, lane: usize) -> String {
        match source {
            Source::Value(slot) => format!("%v{}", usize::from(slot) * LANES + lane),
            Source::Constant(value) if self.target.double => format!("0d{:016X}", value.to_bits()),
            Source::Constant(value) => format!("0f{:08X}", (value as f32).to_bits()),
        }
    }

    /// Moves the lanes from `%{name}{first}` to or from `place`, 16 bytes at a time.
    fn vectors(&self, access: &str, place: &str, name: &str, first: usize) -> String {
        let (width, bits) = (16 / self.bytes, self.bits);
        let part = |part| {
            let (registers, offset) = (list(name, first + part * width, width), 16 * part);
            match access.contains("ld.") {
                true => format!("{access}.v{width}.b{bits} {{{registers}}}, [{place}+{offset}];\n"),
                false => {
                    format!("{access}.v{width}.b{bits} [{place}+{offset}], {{{registers}}};\n")
                }
            }
        };
        (0..LANES / width).map(part).collect()
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        match *step {
            Step::Load { port, to } => self.load(port as usize, usize::from(to) * LANES),
            Step::Store { port, from } => self.store(port as usize, from),
            Step::Spill { row, from } => self.scratch("st.global", row, from),
            Step::Restore { row, to } => self.scratch("ld.global", row, to),
            Step::Apply { op, operands, to } => {
                self.apply(op, operands, usize::from(to) * LANES)?
            }
        }
        Ok(())
    }

    fn scratch(&mut self, access: &str, row: u32, slot: Slot) {
        put!(self.code, "mad.lo.u64 %at, %pitch, {row}, %row;");
        self.code += &self.vectors(access, "%at", "v", usize::from(slot) * LANES);
    }

    /// The address of a word of a port.
    fn word(&self, port: usize, word: usize) -> String {
        format!("[%ports+{}]", 8 * (port * (port::HEAD + self.target.rank) + word))
    }

    fn dense_address(&mut self, port: usize) {
        let head = self.word(port, 0);
        put!(self.code, "ld.global.nc.u64 %at, {head};\nadd.u64 %at, %at, %dense;");
    }

    fn load(&mut self, port: usize, first: usize) {
        let (bytes, bits, head) = (self.bytes, self.bits, self.word(port, 0));
        let lanes = (0..LANES).map(|lane| (lane, first + lane));
        match u64::from(self.target.kinds[port]) {
            port::NUMBER => {
                put!(self.code, "ld.global.nc.b{bits} %z0, {head};");
                lanes.for_each(|(_, to)| put!(self.code, "mov.b{bits} %v{to}, %z0;"));
            }
            port::DENSE => {
                self.dense_address(port);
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
                        let (stride, index) =
                            (self.word(port, port::HEAD + axis), axis * LANES + lane);
                        put!(self.code, "ld.global.nc.u64 %base, {stride};");
                        put!(self.code, "cvt.u64.u32 %wide, %c{index};");
                        put!(self.code, "mad.lo.u64 %at, %wide, %base, %at;");
                    }
                    put!(self.code, "ld.global.nc.b{bits} %v{to}, [%at];");
                }
            }
        }
    }

    /// Any NaN is stored as the one that the tape stores.
    fn store(&mut self, port: usize, from: Slot) {
        let (bytes, bits) = (self.bytes, self.bits);
        let nan = if self.target.double { "0x7FF8000000000000" } else { "0x7FC00000" };
        self.dense_address(port);
        for lane in 0..LANES {
            let (value, offset) = (self.operand(Source::Value(from), lane), lane * bytes);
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

    fn apply(&mut self, op: Op, operands: Operands, first: usize) -> Result<()> {
        let bits = self.bits;
        // Most of a formula is these. The rounding mode keeps the driver from fusing them.
        let plain = [(Op::Add, "add"), (Op::Sub, "sub"), (Op::Mul, "mul")];
        if let Some((_, name)) = plain.iter().find(|(plain, _)| *plain == op) {
            for lane in 0..LANES {
                let (a, b) =
                    (self.operand(operands.get(0), lane), self.operand(operands.get(1), lane));
                put!(self.code, "{name}.rn.f{bits} %v{}, {a}, {b};", first + lane);
            }
            return Ok(());
        }
        let routine = match self.routines.get(&op) {
            Some(routine) => routine.clone(),
            None => routine(op, self.target.double, self.target.sm)?,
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
        Ok(())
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

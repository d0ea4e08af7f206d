//! Random loops that walk through memory, often up to its end and sometimes past it.

use crate::Generator;

impl Generator {
    pub(crate) fn walk(&mut self, depth: u32) {
        let labels = [self.label(), self.label()];
        let counter = self.word("#tw #tw MW60 DB2.DBW2");
        self.one_of("OPN_DB_1 OPN_DB_2");
        match self.rng.bool() {
            true => self.counted_walk(counter, &labels, depth),
            false => self.indexed_walk(counter, &labels, depth),
        }
        self.line(format!("{}: NOP 0", labels[1]));
    }

    /// A small number that no analysis can know, as a rule.
    fn load_count(&mut self) {
        match self.rng.u32(..4) {
            _ if self.is_reckless() => self.load(),
            0 => self.one_of("L_2 L_5 L_12"),
            _ => {
                self.one_of("L_IB_3 L_IB_4 L_MB_5");
                self.one_of("AW_W#16#3 AW_W#16#7 AW_W#16#7");
                self.one_of("+_1 +_1 +_2 +_6");
            }
        }
    }

    /// As people write it in STL.
    fn counted_walk(&mut self, counter: &str, [start, end]: &[String; 2], depth: u32) {
        let area = self.word("DBX DBX M I Q");
        let byte = self.word("0 2 8 12");
        self.line(format!("LAR1 P#{area} {byte}.0"));
        self.load_count();
        self.line(format!("{start}: T {counter}"));
        self.pass(end, depth);
        self.one_of("+AR1_P#2.0 +AR1_P#2.0 +AR1_P#1.0 L_-8;_+AR1 TAR1;_+_16;_LAR1");
        if self.is_reckless() {
            self.line("+AR1 P#0.1");
        }
        self.line(format!("L {counter}"));
        self.line(format!("LOOP {start}"));
    }

    /// As the SCL compiler writes FOR.
    fn indexed_walk(&mut self, counter: &str, [start, end]: &[String; 2], depth: u32) {
        let (step, test) = self.pick(&[
            (1, "<=I"),
            (1, "<I"),
            (2, "<=I"),
            (3, "<D"),
            (1, "<>I"),
            (-1, ">I"),
            (-2, ">=I"),
        ]);
        let [first, last] = if step > 0 { ["#tn", counter] } else { [counter, "#tn"] };
        self.load_count();
        self.line(format!("T {first}"));
        self.one_of("L_0 L_0 L_1 L_-2");
        self.line(format!("T {last}"));
        self.line(format!("{start}: L {counter}; L #tn; {test}; JCN {end}"));
        self.line(format!("L {counter}"));
        self.one_of("ITD;_L_L#16;_*D;_L_L#32;_+D ITD;_SLD_3;_+_L#16 +_2;_AW_W#16#7;_SLD_4 L_8;_*I;_+_16;_ITD");
        self.one_of("OD_DW#16#84000000 OD_DW#16#83000000 NOP_0");
        self.line("LAR1");
        self.pass(end, depth);
        self.line(format!("L {counter}; L {step}; +I; T {counter}; JU {start}"));
    }

    fn pass(&mut self, end: &str, depth: u32) {
        for _ in 0..self.rng.u32(1..4) {
            let place = self.word("DBW DBW DBB MW MD W");
            let place = format!("{place} [AR1,P#{}.0]", self.rng.u32(..3));
            let total = self.word("#td #td MD8 DB1.DBD4 LD22");
            let statements = match self.rng.u32(..8) {
                0 | 1 => format!("L {place}; ITD; L {total}; +D; T {total}"),
                2 | 3 => format!("L {total}; + 3; T {place}"),
                4 => format!("L {place}; L IB 2; ==I; JC {end}"),
                5 => {
                    let skip = self.label();
                    format!(
                        "L {place}; L {total}; >I; JCN {skip}; TAK; T {total}; T {place}; {skip}: NOP 0"
                    )
                }
                6 => format!(
                    "L {place}; L {}; {}; T {total}",
                    self.word("2 7 10 1000"),
                    self.word("/I /D MOD")
                ),
                _ => return self.sequence(1, depth),
            };
            self.line(statements);
        }
    }
}

//! Random networks of the kind in which a plant waits: timers, blinking lamps and looks at the clock.

use std::fmt::Write;

use crate::Generator;

pub(crate) const CLOCK_BYTE: u16 = 200;
/// The networks keep their results from here on, apart from what other random statements use.
pub(crate) const RESULTS: u32 = 100;
pub(crate) const RESULT_BYTES: u32 = 20;

const INSTANCES: [&str; 5] = ["SFB 3", "SFB 4", "SFB 5", "SFB 4", "SFB 32"];
const FIRST_INSTANCE: usize = 40;

impl Generator {
    pub(crate) fn waiting_data(&mut self) {
        for (number, block) in (FIRST_INSTANCE..).zip(INSTANCES) {
            let values = match block {
                "SFB 32" => "DTBP := W#16#A; S_PRESET[1] := W#16#40; S_PRESET[2] := W#16#90;",
                _ => "",
            };
            _ = writeln!(self.text, "DATA_BLOCK DB {number} {block} BEGIN {values} END_DATA_BLOCK");
        }
        self.text += "DATA_BLOCK DB 30 STRUCT now : DT; END_STRUCT; BEGIN END_DATA_BLOCK\n";
    }

    pub(crate) fn waiting_networks(&mut self, count: u32) {
        for _ in 0..count {
            match self.rng.u32(..20) {
                0..=2 => self.plain_rung(),
                3..=5 => self.s5_timer(),
                6..=8 => self.iec_timer(),
                9 => self.blinking(),
                10 => self.look_at_clock(),
                11 | 12 => self.use_of_a_time(),
                13 => self.under_condition(Self::steady_system_call),
                14 | 15 => self.on_edge(Self::lasting_system_call),
                16 => self.under_condition(Self::fault),
                17 => self.under_condition(|own| own.waiting_networks(2)),
                _ if self.one_in(6) => self.sequence(1, 0),
                _ => self.on_edge(|own| own.sequence(2, 2)),
            }
        }
    }

    fn result_bit(&mut self) -> String {
        format!("M {}.{}", RESULTS + self.rng.u32(..2), self.rng.u32(..8))
    }

    /// Where a time may be put. Some of these are used by other statements too.
    fn time_place(&mut self) -> &'static str {
        self.word("MD104 MD108 MD112 MD106 #td #td QD8 DB1.DBD8 MD4")
    }

    fn condition(&mut self) -> String {
        match self.rng.u32(..24) {
            0 => format!("M {CLOCK_BYTE}.{}", self.rng.u32(..8)),
            1..=9 => self.result_bit(),
            _ => format!("I 0.{}", self.rng.u32(..8)),
        }
    }

    fn contacts(&mut self) {
        for _ in 0..self.rng.u32(1..3) {
            let condition = self.condition();
            self.with_operand("A A AN O X", condition);
        }
    }

    fn coil(&mut self) {
        let coil =
            if self.one_in(3) { format!("Q 0.{}", self.rng.u32(..8)) } else { self.result_bit() };
        self.with_operand("= = = S R", coil);
    }

    fn plain_rung(&mut self) {
        self.contacts();
        self.coil();
    }

    fn under_condition(&mut self, body: impl FnOnce(&mut Self)) {
        self.contacts();
        self.unless_false(body);
    }

    fn on_edge(&mut self, body: impl FnOnce(&mut Self)) {
        self.contacts();
        self.edge();
        self.unless_false(body);
    }

    fn edge(&mut self) {
        self.edges += 1;
        self.with_operand("FP FP FN", format!("M {}.{}", 130 + self.edges / 8, self.edges % 8));
    }

    fn unless_false(&mut self, body: impl FnOnce(&mut Self)) {
        let end = self.label();
        self.line(format!("JCN {end}"));
        body(self);
        self.line(format!("{end}: CLR"));
    }

    fn s5_timer(&mut self) {
        let timer = format!("T {}", self.rng.u32(2..8));
        self.contacts();
        self.one_of("L_S5T#30MS L_S5T#700MS L_S5T#2S L_S5T#9S L_S5T#12S L_S5T#2M L_W#16#2002");
        self.with_operand("SP SE SD SD SS SF R FR", timer.clone());
        if self.one_in(3) {
            let place = self.time_place();
            self.with_operand("L LC", timer.clone());
            self.line(format!("T {place}"));
        }
        self.with_operand("A AN", timer);
        self.coil();
    }

    fn iec_timer(&mut self) {
        let index = self.rng.usize(..4);
        let (input, output) = (self.condition(), self.result_bit());
        let preset = self.word("T#0MS T#35MS T#800MS T#3S T#7S T#1H T#1H MD108");
        let elapsed =
            if self.rng.bool() { format!(", ET := {}", self.time_place()) } else { String::new() };
        self.line(format!(
            "CALL {}, DB {} (IN := {input}, PT := {preset}, Q := {output}{elapsed})",
            INSTANCES[index],
            FIRST_INSTANCE + index
        ));
    }

    fn blinking(&mut self) {
        let clock = format!("M {CLOCK_BYTE}.{}", self.rng.u32(..8));
        self.contacts();
        self.with_operand("A A O X", clock.clone());
        match self.rng.u32(..8) {
            0 => self.line("CU C 4"),
            1 => self.with_operand("= S R", clock),
            2 => self.lines("LAR1 P#M 196.0; L D [AR1,P#2.0]; T MD112"),
            3 => self.lines("L MB 200; AW W#16#A0; T QB 3"),
            _ => self.coil(),
        }
    }

    fn look_at_clock(&mut self) {
        let (place, byte) = (self.time_place(), self.rng.u32(..20));
        let text = match self.rng.u32(..6) {
            0 => format!("CALL SFC 64 (RET_VAL := {place})"),
            1 | 2 => "CALL SFC 1 (RET_VAL := #tw, CDT := DB30.now)".to_owned(),
            3 => format!("L LB {byte}; T {place}"),
            4 => format!("L LW 6; T {place}"),
            _ => "CALL SFC 4 (NR := B#16#0, RET_VAL := #tw, CQ := #tb, CV := MW116)".to_owned(),
        };
        self.lines(&text);
    }

    fn use_of_a_time(&mut self) {
        let (place, other) = (self.time_place(), self.time_place());
        let source = match self.rng.u32(..4) {
            0 => format!("DB30.DBB {}", self.rng.u32(3..8)),
            1 => format!("DB{}.DBD {}", 40 + self.rng.u32(..4), self.word("8 8 14 18")),
            _ => place.to_owned(),
        };
        match self.rng.u32(..6) {
            0 | 1 => self.lines(&format!("L {source}; T {other}")),
            2 => self.lines(&format!("L {source}; L 1000; /D; T {other}")),
            3 => self.line(
                "CALL SFC 20 (SRCBLK := P#M 104.0 BYTE 8, RET_VAL := #tw, DSTBLK := P#M 110.0 BYTE 8)",
            ),
            _ => {
                let limit = self.word("2 40 1500");
                self.lines(&format!("L {source}; L {limit}; >D"));
                self.coil();
            }
        }
    }

    /// One that may well do the same in every scan.
    fn steady_system_call(&mut self) {
        let calls = [
            "CALL SFC 34 (OB_NR := 20, RET_VAL := #tw, STATUS := MW116)",
            "CALL SFC 31 (OB_NR := 10, RET_VAL := #tw, STATUS := MW118)",
            "CALL SFC 33 (OB_NR := 20, RET_VAL := MW118)",
            "CALL SFC 32 (OB_NR := 20, DTIME := T#90MS, SIGN := W#16#1, RET_VAL := #tw)",
            "CALL SFC 39 (MODE := B#16#2, OB_NR := 35, RET_VAL := #tw)",
            "CALL SFC 40 (MODE := B#16#0, OB_NR := 35, RET_VAL := #tw)",
            "CALL SFC 41 (RET_VAL := MW116); CALL SFC 42 (RET_VAL := MW118)",
            "CALL SFC 3 (NR := B#16#0, S := I 0.7, RET_VAL := #tw)",
            "CALL SFC 47 (WT := 700)",
            "CALL SFC 43",
            "CALL SFC 26 (PART := B#16#0, RET_VAL := #tw, FLADDR := #tn)",
            "CALL SFC 27 (PART := B#16#0, RET_VAL := #tw, FLADDR := #tn)",
            "CALL SFC 21 (BVAL := MB200, RET_VAL := #tw, BLK := P#M 112.0 BYTE 3)",
            "CALL SFC 24 (DB_NUMBER := W#16#2, RET_VAL := #tw, DB_LENGTH := #tn, WRITE_PROT := #tb)",
            "CALL SFC 38 (PRGFLT_QUERY := DW#16#C, ACCFLT_QUERY := DW#16#0, RET_VAL := #tw, \
             PRGFLT_CLR := MD112, ACCFLT_CLR := #tp)",
            "CALL SFB 32, DB 44 (RESET := I 0.5, DRUM_EN := I 0.6, LST_STEP := B#16#3, \
             EVENT1 := TRUE, EVENT2 := I 0.4, Q := M 101.7)",
            "L MW 104; T PQW 12",
            "L PIB 1; T MB 119",
        ];
        let call = self.pick(&calls);
        self.lines(call);
    }

    /// One whose effect comes later, or stays.
    fn lasting_system_call(&mut self) {
        let calls = [
            "CALL SFC 32 (OB_NR := 20, DTIME := T#1S333MS, SIGN := W#16#7, RET_VAL := #tw)",
            "CALL SFC 32 (OB_NR := 20, DTIME := T#50MS, SIGN := W#16#8, RET_VAL := #tw)",
            "CALL SFC 39 (MODE := B#16#2, OB_NR := 35, RET_VAL := #tw)",
            "CALL SFC 40 (MODE := B#16#2, OB_NR := 35, RET_VAL := #tw)",
            "CALL SFC 0 (PDT := DB30.now, RET_VAL := #tw)",
            "CALL SFC 47 (WT := 25000)",
            "CALL SFC 36 (PRGFLT_SET_MASK := DW#16#C, ACCFLT_SET_MASK := DW#16#4, RET_VAL := #tw, \
             PRGFLT_MASKED := #td, ACCFLT_MASKED := #tp)",
            "CALL SFC 52 (SEND := FALSE, EVENTN := W#16#A101, INFO1 := MW104, INFO2 := MD108, RET_VAL := #tw)",
            "L MW 116; + 1; T MW 116",
        ];
        let call = self.pick(&calls);
        self.lines(call);
    }

    fn fault(&mut self) {
        if self.has_error_obs || self.one_in(8) {
            self.one_of("L_DB9.DBW_0 L_DB1.DBW_200 T_PQW_20000 L_PIW_20000 T_DB3.DBW_2");
        }
    }

    fn lines(&mut self, text: &str) {
        text.split("; ").for_each(|line| self.line(line));
    }
}

//! The interfaces that are too long for a row of the table.

use super::variables::Sections;

macro_rules! send_control {
    () => {
        "STRUCT b_control_tg_a_data_sent: BOOL; b_control_a_reset: BOOL; b_control_reserve_0_2: BOOL; \
         b_control_reserve_0_3: BOOL; b_control_startup_quit: BOOL; b_control_reserve_0_5: BOOL; \
         b_control_reserve_0_6: BOOL; b_control_reserve_0_7: BOOL; b_control_tg_res_sent: BOOL; \
         b_control_reserve_1_1: BOOL; b_control_reserve_1_2: BOOL; b_control_reserve_1_3: BOOL; \
         b_control_res_stup_quit: BOOL; b_control_reserve_1_5: BOOL; b_control_reserve_1_6: BOOL; \
         b_control_reserve_1_7: BOOL; len: INT END_STRUCT"
    };
}

macro_rules! send_state {
    () => {
        "STRUCT b_state_tg_a_quit: BOOL; b_state_a_error: BOOL; b_state_reserve_0_2: BOOL; \
         b_state_reserve_0_3: BOOL; b_state_no_startup_det: BOOL; b_state_reserve_0_5: BOOL; \
         b_state_reserve_0_6: BOOL; b_state_reserve_0_7: BOOL; b_state_tg_res_quit: BOOL; \
         b_state_reserve_1_1: BOOL; b_state_reserve_1_2: BOOL; b_state_reserve_1_3: BOOL; \
         b_state_no_res_stup_det: BOOL; b_state_reserve_1_5: BOOL; b_state_reserve_1_6: BOOL; \
         b_state_reserve_1_7: BOOL; status: INT END_STRUCT"
    };
}

macro_rules! receive_control {
    () => {
        "STRUCT b_control_tg_p_quit: BOOL; b_control_p_error: BOOL; b_control_reserve_0_2: BOOL; \
         b_control_reserve_0_3: BOOL; b_control_startup_quit: BOOL; b_control_reserve_0_5: BOOL; \
         b_control_reserve_0_6: BOOL; b_control_reserve_0_7: BOOL; b_control_reserve_1_0: BOOL; \
         b_control_reserve_1_1: BOOL; b_control_reserve_1_2: BOOL; b_control_reserve_1_3: BOOL; \
         b_control_reserve_1_4: BOOL; b_control_reserve_1_5: BOOL; b_control_reserve_1_6: BOOL; \
         b_control_reserve_1_7: BOOL; len: INT END_STRUCT"
    };
}

macro_rules! receive_state {
    () => {
        "STRUCT b_state_p_have_data: BOOL; b_state_p_error: BOOL; b_state_reserve_0_2: BOOL; \
         b_state_reserve_0_3: BOOL; b_state_no_startup_detec: BOOL; b_state_reserve_0_5: BOOL; \
         b_state_reserve_0_6: BOOL; b_state_reserve_0_7: BOOL; b_state_reserve_1_0: BOOL; \
         b_state_reserve_1_1: BOOL; b_state_reserve_1_2: BOOL; b_state_reserve_1_3: BOOL; \
         b_state_reserve_1_4: BOOL; b_state_reserve_1_5: BOOL; b_state_reserve_1_6: BOOL; \
         b_state_reserve_1_7: BOOL; len: INT; status: INT END_STRUCT"
    };
}

macro_rules! rk_start {
    () => {
        "send_struct: STRUCT kennung: WORD; auftragstyp: BYTE; quelle: BYTE; ziel_db_no: BYTE; ziel_dbb_no: \
         BYTE; anzahl: WORD; km_byte: BYTE; km_bit: BYTE; send_data: ARRAY[1..64] OF WORD END_STRUCT; \
         recv_struct: STRUCT kennung: WORD; auftragstyp: BYTE; quelle: BYTE; ziel_db_no: BYTE; ziel_dbb_no: \
         BYTE; anzahl: WORD; km_byte: BYTE; km_bit: BYTE; recv_data: ARRAY[1..64] OF WORD END_STRUCT; \
         w_idb_nr: INT; w_retval: INT; b_r: BOOL; b_ndr: BOOL; b_error: BOOL; b_r_error: BOOL"
    };
}

macro_rules! rk_middle {
    () => {
        "b_req_sf: BOOL; b_done: BOOL; w_len: INT; w_status: WORD; anzwort: STRUCT reserve_anzw_8: BOOL; \
         job_running: BOOL; job_ready_ok: BOOL; job_ready_error: BOOL; send_running: BOOL; send_ready: BOOL; \
         recv_running: BOOL; reserve_anzw_15: BOOL END_STRUCT; steuerbits: STRUCT db_requested: BOOL; \
         a_requested: BOOL; e_requested: BOOL; m_requested: BOOL; dw_requested: BOOL; t_requested: BOOL; \
         z_requested: BOOL; ready_error: BOOL END_STRUCT; ablaufbits: STRUCT req_send_reatel: BOOL; \
         laufender_empfang: BOOL; flankenmerker_send: BOOL; wait_for_reatel_sent: BOOL; wait_for_done1: BOOL; \
         wait_for_beftel_sent: BOOL; senden_aktiv: BOOL; wait_for_reatel: BOOL; flankenmerker_req: BOOL; \
         sendblockung_gefordert: BOOL; recvblockung_gefordert: BOOL; empfang_folgetelegramm: BOOL; \
         laufender_fetch: BOOL; startup_send3964: BOOL END_STRUCT; sfb_60: SFB 60; sfb_61: SFB 61; \
         w_rest_len: INT; w_akt_len: INT; w_akt_dbb_no: INT; w_r_len: INT; w_r_status: WORD"
    };
}

macro_rules! positioning_job {
    () => {
        "DIST_TO_GO: DINT; LAST_TRG: DINT; BEG_VAL: DINT; END_VAL: DINT; LEN_VAL: DINT; JOB_REQ: BOOL; \
         JOB_DONE: BOOL := TRUE; JOB_ERR: BOOL; JOB_ID: INT; JOB_STAT: WORD; JOB_VAL: DINT; JOB_DBNR: INT; \
         JOB_DBOFFSET: INT; RES: ARRAY[0..7] OF BYTE"
    };
}

pub(super) const ANALOG: Sections = Sections([
    "LADDR: WORD := W#16#310; CHANNEL: INT; DRV_EN: BOOL; START: BOOL; DIR_P: BOOL; DIR_M: BOOL; STOP: \
         BOOL; ERR_A: BOOL; MODE_IN: INT := 1; TARGET: DINT := L#1000; SPEED: DINT := L#1000",
    "WORKING: BOOL; POS_RCD: BOOL; MSR_DONE: BOOL; SYNC: BOOL; ACT_POS: DINT; MODE_OUT: INT; ERR: WORD; \
         ST_ENBLD: BOOL; ERROR: BOOL; STATUS: WORD",
    "",
    concat!(
        "ACCEL: DINT := L#100; DECEL: DINT := L#100; CHGDIFF_P: DINT := L#1000; CUTOFFDIFF_P: DINT := L#100; \
         CHGDIFF_M: DINT := L#1000; CUTOFFDIFF_M: DINT := L#100; PARA: BOOL; DIR: BOOL; CUTOFF: BOOL; \
         CHGOVER: BOOL; RAMP_DN: BOOL; RAMP_UP: BOOL; ",
        positioning_job!()
    ),
]);

pub(super) const DIGITAL: Sections = Sections([
    "LADDR: WORD := W#16#310; CHANNEL: INT; DRV_EN: BOOL; START: BOOL; DIR_P: BOOL; DIR_M: BOOL; STOP: \
         BOOL; ERR_A: BOOL; MODE_IN: INT := 1; TARGET: DINT := L#1000; SPEED: BOOL",
    "WORKING: BOOL; POS_RCD: BOOL; MSR_DONE: BOOL; SYNC: BOOL; ACT_POS: DINT; MODE_OUT: INT; ERR: WORD; \
         ST_ENBLD: BOOL; ERROR: BOOL; STATUS: WORD",
    "",
    concat!(
        "CHGDIFF_P: DINT := L#1000; CUTOFFDIFF_P: DINT := L#100; CHGDIFF_M: DINT := L#1000; CUTOFFDIFF_M: \
         DINT := L#100; PARA: BOOL; DIR: BOOL; CUTOFF: BOOL; CHGOVER: BOOL; ",
        positioning_job!()
    ),
]);

pub(super) const COUNT: Sections = Sections([
    "LADDR: WORD := W#16#300; CHANNEL: INT; SW_GATE: BOOL; CTRL_DO: BOOL; SET_DO: BOOL; JOB_REQ: BOOL; \
         JOB_ID: WORD; JOB_VAL: DINT",
    "STS_GATE: BOOL; STS_STRT: BOOL; STS_LTCH: BOOL; STS_DO: BOOL; STS_C_DN: BOOL; STS_C_UP: BOOL; \
         COUNTVAL: DINT; LATCHVAL: DINT; JOB_DONE: BOOL := TRUE; JOB_ERR: BOOL; JOB_STAT: WORD",
    "",
    "RES00: BOOL; RES01: BOOL; RES02: BOOL; STS_CMP: BOOL; RES04: BOOL; STS_OFLW: BOOL; STS_UFLW: BOOL; \
         STS_ZP: BOOL; JOB_OVAL: DINT; RES10: BOOL; RES11: BOOL; RES_STS: BOOL",
]);

pub(super) const FREQUENC: Sections = Sections([
    "LADDR: WORD := W#16#300; CHANNEL: INT; SW_GATE: BOOL; MAN_DO: BOOL; SET_DO: BOOL; JOB_REQ: BOOL; \
         JOB_ID: WORD; JOB_VAL: DINT",
    "STS_GATE: BOOL; STS_STRT: BOOL; STS_DO: BOOL; STS_C_DN: BOOL; STS_C_UP: BOOL; MEAS_VAL: DINT; \
         COUNTVAL: DINT; JOB_DONE: BOOL := TRUE; JOB_ERR: BOOL; JOB_STAT: WORD",
    "",
    "RES00: BOOL; RES01: BOOL; RES02: BOOL; STS_CMP: BOOL; RES04: BOOL; STS_OFLW: BOOL; STS_UFLW: BOOL; \
         RES07: BOOL; JOB_OVAL: DINT; RES10: BOOL; RES11: BOOL; RES_STS: BOOL",
]);

pub(super) const SEND_PTP: Sections = Sections([
    "REQ: BOOL; R: BOOL; LADDR: WORD := W#16#3FF",
    "DONE: BOOL; ERROR: BOOL; STATUS: WORD",
    "SD_1: ANY; LEN: INT := 1",
    concat!(
        "actControl: ",
        send_control!(),
        "; oldControl: ",
        send_control!(),
        "; actState: ",
        send_state!(),
        "; oldState: ",
        send_state!(),
        "; sfbState: INT; oldParaFlags: INT"
    ),
]);

pub(super) const RCV_PTP: Sections = Sections([
    "EN_R: BOOL; R: BOOL; LADDR: WORD := W#16#3FF",
    "NDR: BOOL; ERROR: BOOL; STATUS: WORD",
    "RD_1: ANY; LEN: INT",
    concat!(
        "actControl: ",
        receive_control!(),
        "; oldControl: ",
        receive_control!(),
        "; actState: ",
        receive_state!(),
        "; oldState: ",
        receive_state!(),
        "; sfbState: INT; oldParaFlags: INT"
    ),
]);

pub(super) const RES_RCVB: Sections = Sections([
    "REQ: BOOL; R: BOOL; LADDR: WORD := W#16#3FF",
    "DONE: BOOL; ERROR: BOOL; STATUS: WORD",
    "",
    concat!(
        "actControl: ",
        send_control!(),
        "; oldControl: ",
        send_control!(),
        "; actState: ",
        send_state!(),
        "; oldState: ",
        send_state!(),
        "; sfbState: INT; oldParaFlags: INT"
    ),
]);

pub(super) const SEND_RK: Sections = Sections([
    "SYNC_DB: INT; REQ: BOOL; R: BOOL; LADDR: WORD := W#16#3FF; R_CPU: INT := 1; R_TYPE: CHAR := 'D'; \
         R_DBNO: INT; R_OFFSET: INT; R_CF_BYT: INT := 255; R_CF_BIT: INT",
    "DONE: BOOL; ERROR: BOOL; STATUS: WORD",
    "SD_1: ANY; LEN: INT := 1",
    concat!(
        rk_start!(),
        "; b_req_s1: BOOL; ",
        rk_middle!(),
        "; dw_akt_time: TIME; dw_start_time: TIME; w_db_no: INT; w_dbb_no: INT"
    ),
]);

pub(super) const FETCH_RK: Sections = Sections([
    "SYNC_DB: INT; REQ: BOOL; R: BOOL; LADDR: WORD := W#16#3FF; R_CPU: INT := 1; R_TYPE: CHAR := 'D'; \
         R_DBNO: INT; R_OFFSET: INT; R_CF_BYT: INT := 255; R_CF_BIT: INT",
    "DONE: BOOL; ERROR: BOOL; STATUS: WORD",
    "RD_1: ANY; LEN: INT := 1",
    concat!(
        rk_start!(),
        "; b_req_s1: BOOL; ",
        rk_middle!(),
        "; dw_akt_time: TIME; dw_start_time: TIME; w_db_no: INT; w_dbb_no: INT"
    ),
]);

pub(super) const SERVE_RK: Sections = Sections([
    "SYNC_DB: INT; EN_R: BOOL; R: BOOL; LADDR: WORD := W#16#3FF",
    "NDR: BOOL; ERROR: BOOL; STATUS: WORD; L_TYPE: CHAR; L_DBNO: INT; L_OFFSET: INT; L_CF_BYT: INT := \
         255; L_CF_BIT: INT",
    "LEN: INT",
    concat!(rk_start!(), "; b_req: BOOL; ", rk_middle!()),
]);

from conftest import stlc
from vcd.reader import TokenKind, tokenize


def test_pyvcd_reads_any_tag_and_any_text(tmp_path):
    names = ["Насос", "Nasos", "Jog+", "1st stage", "Füllstand [l]", "泵"]
    rows = "".join(f"'{name}' = 'I 0.{bit}'\n" for bit, name in enumerate(names))
    (tmp_path / "stlc.toml").write_text(f"encoding = 'windows-1251'\n[symbols]\n{rows}")
    (tmp_path / "p.awl").write_text("""
        DATA_BLOCK DB 1 STRUCT s: STRING[8] := 'Да нет'; a: ARRAY[-1..1] OF INT; END_STRUCT
        BEGIN END_DATA_BLOCK ORGANIZATION_BLOCK OB 1 BEGIN END_ORGANIZATION_BLOCK""")
    watched = [word for name in [*names, "DB1.s", "DB1.a[-1]"] for word in ("--watch", name)]
    stlc("run", ".", "--cycles", "1", "--trace", "t.vcd", *watched, cwd=tmp_path)
    with (tmp_path / "t.vcd").open("rb") as file:
        tokens = list(tokenize(file))
    read = [token.var.reference.lstrip("\\") for token in tokens if token.kind is TokenKind.VAR]
    assert read == [
        "Nasos",
        "Nasos_2",
        "Jog+",
        "1st_stage",
        "Fullstand_(l)",
        "Beng",
        "DB1.s",
        "DB1.a(-1)",
    ]
    assert [token.data.value for token in tokens if token.kind is TokenKind.CHANGE_STRING] == [
        "'Da_net'"
    ]

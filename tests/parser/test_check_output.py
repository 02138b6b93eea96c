"""What `irscope check` prints for input with much in it."""

import json

from irscope.cli.main import main


def test_a_repeated_error_is_printed_once_with_its_lines(tmp_path, capfd):
    wrong = "".join(f'%r{n} = "math.exp"(%i) : (i32) -> i32\n' for n in range(20))
    path = tmp_path / "a.mlir"
    path.write_text(f"func.func @f(%i: i32) {{\n{wrong}return %i : i32\n}}\n")
    assert main(["check", str(path)]) == 1
    out, err = capfd.readouterr()
    assert (out.count(": error: "), "21 errors" in err) == (2, True)
    assert "The same at 19 more places, on lines 3, 4, " in out
    main(["check", str(path), "--json"])
    assert len(json.loads(capfd.readouterr().out)["findings"]) == 21


def test_a_log_says_that_its_values_are_not_compared(tmp_path, capfd):
    path = tmp_path / "a.log"
    path.write_text(
        "".join(f"// -----// IR Dump After {name} (p) //----- //\nmodule {{\n}}\n\n" for name in "AB")
    )
    assert main(["check", str(path)]) == 0
    assert "Values are not compared: `irscope trace" in capfd.readouterr().err

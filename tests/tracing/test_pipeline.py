from pathlib import Path

import pytest

from irscope.support.errors import UserError
from irscope.tracing.pipeline import offered_pipelines, pass_flags, typed_flags


@pytest.mark.parametrize(
    ("lines", "offers"),
    [
        ("// RUN: mlir-opt %s -split-input-file -cse | FileCheck %s", [["-cse"]]),
        (
            '// RUN: not iree-opt --cse \\\n// RUN:   --canonicalize="top-down=false" %s 2>&1 | FileCheck',
            [["--cse", "--canonicalize=top-down=false"]],
        ),
        (
            "// RUN: my-opt %s -o %t --cse; touch x\n// RUN: my-opt %s --sccp && touch x",
            [["--cse"], ["--sccp"]],
        ),
        ("// RUN: mlir-opt --load-pass-plugin=./x.so --load-dialect-plugin y.so @more --cse", [["--cse"]]),
        (
            "// RUN: mlir-opt --transform-preload-library=transform-library-paths=%S/td.mlir",
            [["--transform-preload-library=transform-library-paths=dir/td.mlir"]],
        ),
        ("// RUN: touch x\n// RUN: mlir-opt 'unclosed\n// RUN: mlir-opt %s | mlir-opt", []),
    ],
)
def test_run_lines_offer_only_pass_flags(lines, offers):
    assert offered_pipelines(lines, Path("dir")) == offers


def test_flags_about_output_are_dropped():
    assert pass_flags(["-o", "out.mlir", "--cse", "--mlir-print-ir-after-all"]) == ["--cse"]
    with pytest.raises(UserError, match="no passes"):
        pass_flags(["--split-input-file"])


def test_typed_flags_may_be_bare_names():
    assert typed_flags("cse canonicalize") == ["--cse", "--canonicalize"]
    assert typed_flags("builtin.module(cse)") == ["--pass-pipeline=builtin.module(cse)"]
    with pytest.raises(UserError, match="quotation"):
        typed_flags("--cse='")

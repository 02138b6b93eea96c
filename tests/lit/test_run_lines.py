import shlex

import pytest

from irscope.lit.run_lines import run_lines


@pytest.mark.parametrize(
    "flag",
    [
        "--snapshot-op-locations=filename=out",
        "--pass-pipeline='builtin.module(cse,snapshot-op-locations{tag=a filename = out})'",
        "--pass-pipeline='builtin.module(iree-hal-preprocess-executables-with-tool{command=ls})'",
        "--iree-hal-preprocess-executables-with=ls",
        "--iree-llvmcpu-embedded-linker-path ./ld",
        "--gpu-module-to-binary=toolkit=.",
        "--iree-load-plugin=my.so",
        "--crash-diagnostics-dir=.",
        "--iree-hal-dump-executable-files-to=.",
        "@more-flags",
    ],
)
def test_no_flag_of_a_file_names_a_command_or_an_output(flag):
    [line] = run_lines(f"// RUN: my-opt %s --cse {flag} --canonicalize")
    assert line.passes == ("--cse", "--canonicalize")
    assert line.checks and "does not take" in line.unsupported


@pytest.mark.parametrize(
    "flag",
    [
        "--transform-preload-library=transform-library-paths=td/a.mlir",
        "--iree-codegen-gpu-create-fast-slow-path",
        "--test-emulate-narrow-int=memref-load-bitwidth=8",
        "--iree-gpu-test-target gfx942",
        "--tosa-attach-target=profiles=pro_int",
    ],
)
def test_other_flags_are_taken(flag):
    [line] = run_lines(f"// RUN: my-opt %s {flag}")
    assert (line.passes, line.unsupported) == (tuple(shlex.split(flag)), "")

"""The changes of syntax that irscope undoes. A rule matches only text that today's MLIR refuses.

A rewrite that needs a function is declared on that function, in the modules beside this one.
"""

from irscope.ir.lexer import NAME
from irscope.parser.limits import CRASHING_SYNTAX
from irscope.parser.upgrade import ops, reshapes, structured_ops
from irscope.parser.upgrade.rule import DECLARED, Rename, Respell, Rewrite

_ELIDED = "dense_resource<__elided__>"
_RENAMED_SCALARS = {
    "abs": "math.absf",
    "and": "arith.andi",
    "or": "arith.ori",
    "xor": "arith.xori",
    "divi_signed": "arith.divsi",
    "divi_unsigned": "arith.divui",
    "remi_signed": "arith.remsi",
    "remi_unsigned": "arith.remui",
    "ceildivi_signed": "arith.ceildivsi",
    "floordivi_signed": "arith.floordivsi",
    "shift_left": "arith.shli",
    "shift_right_signed": "arith.shrsi",
    "shift_right_unsigned": "arith.shrui",
    "sexti": "arith.extsi",
    "zexti": "arith.extui",
    "fpext": "arith.extf",
    "fptrunc": "arith.truncf",
    "ceilf": "math.ceil",
    "floorf": "math.floor",
}

RULES: tuple[Respell | Rename | Rewrite, ...] = (
    # Attributes and types
    Respell("a type alias has no `type` keyword", "type ", rf"(!{NAME}\s*=\s*)type\s+", "{0}"),
    Respell(
        "offset and strides are now strided<...>",
        "strides",
        r"\boffset\s*:\s*([-\w?]+)\s*,\s*strides\s*:\s*(\[[^\]]*\])",
        "strided<{1}, offset: {0}>",
    ),
    Respell(
        f"an elided constant is {_ELIDED}", "opaque<", r'opaque<(?<![\w.#!]opaque<)" *",\s*" *">', _ELIDED
    ),
    Respell(
        f"an elided constant is {_ELIDED}",
        "dense<",
        r"dense<(?<![\w.#!]dense<)(?:[^<>]*?(?:\.\.\.|…)[^<>]*|_*elided_*)>",
        _ELIDED,
    ),
    Respell(
        "segment sizes are an array<i32>",
        "_segment_sizes",
        r"\b(operand|result)_segment_sizes\s*=\s*dense<([^>]*)>\s*:\s*vector<(\d+)xi32>",
        ops.segment_sizes,
    ),
    Respell("[:i64 ...] is now array<i64: ...>", "[:", r"\[:(\w+)\s*([^\]]*)\]", ops.dense_array),
    Respell("#gpu<dim x> is now #gpu.dim<x>", "#gpu<dim", r"#gpu<dim (\w)>", "#gpu.dim<{0}>"),
    Respell(
        "an i1 literal in hex has a byte for each element",
        "xi1>",
        r'(?<=dense<)(" *")(?=>\s*:\s*\w+<([\dx]+)xi1>)',
        ops.unpacked_bits,
    ),
    Respell(
        "!llvm.vec is now a vector",
        "!llvm.vec<",
        r"!llvm\.vec<\s*(\d+)\s*x\s*(?:!llvm\.)?(ptr(?:<\d+>)?)>",
        "vector<{0}x!llvm.{1}>",
    ),
    # Names
    Rename(r"(?:builtin\.|std\.)?func", "func.func"),
    Rename(r"std\.(\w+)", ops.standard_op),
    Rename(r"\w+", lambda site: _RENAMED_SCALARS.get(site.name) if ops.is_standard(site) else None),
    Rename(r"(?:std\.)?(tensor|memref)_(cast|from_elements|reshape|reinterpret_cast)", r"\1.\2"),
    Rename(r"(?:std\.)?extract_element", "tensor.extract"),
    Rename(r"(?:std\.)?subtensor", "tensor.extract_slice"),
    Rename(r"(?:std\.)?subtensor_insert", "tensor.insert_slice"),
    Rename(r"(?:std\.|memref\.)?tensor_load", "bufferization.to_tensor"),
    Rename(
        r"(?:std\.)?tensor_to_memref|memref\.buffer_cast|bufferization\.to_memref", "bufferization.to_buffer"
    ),
    Rename(r"(?:std\.)?tensor_store", "memref.tensor_store"),
    Rename(r"\w+", ops.bare_op),
    Rename(r"std\.(\w+)", lambda site: _RENAMED_SCALARS.get(site.name.removeprefix("std."))),
    Rename(r"memref\.dim", ops.dim_of_tensor),
    Rename(r"memref\.clone", "bufferization.clone"),
    Rename(r"math\.abs", "math.absf"),
    Rename(r"(?:arith\.)?(max|min)f", r"arith.\1imumf"),
    Rename(r"scf\.foreach_thread", "scf.forall"),
    Rename(r"scf\.foreach_thread\.perform_concurrently", "scf.forall.in_parallel"),
    Rename(r"linalg\.pad_tensor", "tensor.pad"),
    Rename(r"linalg\.yield", ops.yield_of_pad),
    Rename(r"linalg\.init_tensor", "tensor.empty"),
    Rename(r"linalg\.tensor_(expand|collapse)_shape", r"tensor.\1_shape"),
    Rename(r"linalg\.(expand|collapse)_shape", r"memref.\1_shape"),
    Rename(r"linalg\.(?:tensor_)?reshape", reshapes.by_rank),
    Rename(r"linalg\.indexed_generic", "linalg.generic"),
    Rename(r"linalg\.conv_2d_nchw", "linalg.conv_2d_nchw_fchw"),
    Rename(r"linalg\.conv_2d_input_nhwc_filter_hwcf", "linalg.conv_2d_nhwc_hwcf"),
    Rename(r"linalg\.depthwise_conv_2d_input_nhwc_filter_hwc", "linalg.depthwise_conv_2d_nhwc_hwc"),
    Rename(r"tensor\.(pack|unpack)", r"linalg.\1"),
    Rename(r"iree_linalg_ext\.(pack|unpack)", ops.pack_of_tensors),
    # Custom form
    Rewrite(
        "a unit constant is now a cast of nothing",
        r"arith\.constant",
        r"^arith\.constant\s+unit\b",
        "builtin.unrealized_conversion_cast to none",
    ),
    Rewrite("a pad's `packing` is now `nofold`", r"tensor\.pad", r"\bpacking(?=\s+low\b)", "nofold"),
    Rewrite(
        "an elementwise kind is written <kind>",
        r"linalg\.elementwise",
        r"\bkind\s*=\s*#linalg\.elementwise_kind(<\w+>)",
        "{0}",
    ),
    Rewrite(
        "a strided slice's offsets, sizes and strides have no braces",
        r"vector\.(extract|insert)_strided_slice",
        r"^(vector[^{]*)\{\s*(offsets\s*=\s*\[[^\]]*\](?:,\s*(?:sizes|strides)\s*=\s*\[[^\]]*\])+)\s*\}",
        "{0}{1}",
    ),
    Rewrite(
        "vector.scan's attributes have no braces",
        r"vector\.scan",
        r"^(vector[^{]*)\{\s*inclusive = (\w+), reduction_dim = (\d+)(?: : i64)?\s*\}",
        "{0}reduction_dim = {2}, inclusive = {1}",
    ),
    Rewrite(
        "a masked llvm access has its operands in parentheses",
        r"llvm\.intr\.masked\.(load|store|gather|scatter)",
        r"^(llvm\S+)\s+(%[^{]*?)\s*\{alignment = (\d+) : i32\}",
        "{0}({1}), alignment({2})",
    ),
    # Generic form
    Rewrite(
        "gpu.launch has one more operand segment",
        r"gpu\.launch",
        r"(operandSegmentSizes = array<i32: (?:\d+, ){10}\d+)>",
        "{0}, 0>",
    ),
    Rewrite(
        "a list of dims is an array<i64>",
        r"vector\.(shuffle|multi_reduction)",
        r'^(".*\b(?:mask|reduction_dims) = )\[([^\]]*)\]',
        lambda _, head, numbers: head + ops.dense_array("i64", numbers),
    ),
    Rewrite(
        "a masked llvm access has an i64 alignment",
        r"llvm\.intr\.masked\.(load|store|gather|scatter)",
        r'^(".*\balignment = \d+ : )i32',
        "{0}i64",
    ),
    *DECLARED,
)

CRASHING = Respell(
    "iterator types are strings in custom form",
    CRASHING_SYNTAX,
    rf"((?:\blinalg\.generic|\#{NAME}\s*=)\s*"
    r"\{(?:[^{}]|\{[^{}]*\})*?\biterator_types\s*=\s*)(\[\s*#[^\]]*\])",
    structured_ops.iterator_strings,
)
"""MLIR's parser crashes on this, so it cannot wait for a parse to fail."""

module attributes {transform.with_named_sequence} {
func.func @f(%x: tensor<1x4xf32>, %y: vector<1x4xf32>) -> vector<4xf32> {
  %r = vector.shape_cast %y : vector<1x4xf32> to vector<4xf32>
  return %r : vector<4xf32>
}
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %func { transform.apply_patterns.vector.lower_shape_cast } : !transform.any_op
    transform.apply_patterns to %func { transform.apply_patterns.canonicalization } : !transform.any_op
    transform.yield
  }
}

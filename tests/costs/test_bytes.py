from irscope.ir.cost import Bytes


def test_known_bytes_of_dynamic_ops_are_added_to_the_static_ones():
    assert Bytes(48, ((("@f", ""), -40),)).signed == "+8 B"

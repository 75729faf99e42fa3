from handoff_tools.privacy.thinking import has_leak, without_tags, without_thinking


def test_thinking_tags():
    assert without_tags("a <thinking>b</thinking> c</think>") == "a b c"
    assert without_thinking("<thinking>b</thinking>c <think>d") == "c d"
    for code in "`<thinking>`", "```\n<think>\n```", 'the "<think>" tag':
        assert without_tags(code) == code
        assert not has_leak(code)
    assert has_leak("<thinking>x")
    assert has_leak("x</think>")
    assert not has_leak("<thinking>x</thinking>y")

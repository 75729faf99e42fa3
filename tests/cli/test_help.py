import re


def test_the_help_leads_with_a_handful_of_everyday_commands(box):
    first_group = box.out("--help").partition("Every day:\n")[2].partition("\n\n")[0]
    names = re.findall(r"(?m)^  (\w+)", first_group)
    assert names == ["continue", "tasks", "work", "save", "handoff", "status"]


def test_commands_that_sound_alike_say_at_once_how_they_differ(box):
    differences = {
        "load": "starts no client",
        "resume": "No code and no session",
        "restore": "pruned handoff",
        "work restore": "code",
        "recover": "no code and no plan",
    }
    for command, difference in differences.items():
        summary = box.out(*command.split(), "--help").split("\n\n")[1]
        assert difference in summary, command

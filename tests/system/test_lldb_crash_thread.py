"""Which thread `crash` looks at in LLDB."""

from support.case import Case
from support.debugger import both_ways, lldb
from support.graphs import graph


class OnACore(Case):
    def test_the_selected_thread_is_examined_if_none_crashed(self):
        arguments = ["--core", graph("arm64-ios-graph").core]
        output = lldb(self.load, "thread select 2", "isa crash --json", arguments=arguments)
        self.assertIn('"thread":2', output)
        self.assertIn("`thread select`", output)

    def test_bt_and_registers_follow_it_too(self):
        arguments = ["--core", graph("arm64-ios-graph").core]
        output = lldb(self.load, "thread select 3", "isa bt", "isa registers", arguments=arguments)
        self.assertEqual(output.count("Thread 3 of 6"), 2)


OnACore, OnACoreInPython = both_ways(OnACore)

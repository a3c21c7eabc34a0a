"""Which thread `crash` looks at in LLDB."""

from support import reports
from support.case import Case
from support.debugger import answers, both_ways, lldb
from support.graphs import graph
from support.minidumps import minidump
from support.product import BUILD, ask

CRASHED = BUILD / "fixtures/malloc/objc4-951.1-arm64-macos-malloc-xzone-792-crash-freed-small/process.core"


class OnACore(Case):
    def test_the_selected_thread_is_examined_if_none_crashed(self):
        arguments = ["--core", graph("arm64-ios-graph").core]
        output = lldb(self.load, "thread select 2", "isa crash --json", arguments=arguments)
        self.assertIn('"thread":2', output)
        self.assertIn("`thread select`", output)

    def test_the_thread_that_crashed_comes_before_the_selected_one(self):
        for selected in (1, 2):
            output = lldb(self.load, f"thread select {selected}", "isa crash", arguments=["--core", CRASHED])
            self.assertIn("the object was already freed", output)
            self.assertEqual("this is thread 1, which crashed" in output, selected == 2)

    def test_a_minidump_is_read_as_in_the_shell(self):
        path = self.folder / "crash.dmp"
        path.write_bytes(minidump(reports.recorded("951.1-arm64e-macos-crash-freed-freelist"), whole=False))
        output = lldb(self.load, "version", "isa crash --json", arguments=["--core", path])
        if "lldb version 18" in output:
            self.skipTest("this LLDB does not say which file it has open")
        self.assertEqual(answers(output)[0]["verdict"], ask(path, "crash")["verdict"])

    def test_bt_and_registers_follow_it_too(self):
        arguments = ["--core", graph("arm64-ios-graph").core]
        output = lldb(self.load, "thread select 3", "isa bt", "isa registers", arguments=arguments)
        self.assertEqual(output.count("Thread 3 of 6"), 2)


OnACore, OnACoreInPython = both_ways(OnACore)

"""What a real LLDB has open stands for -t, and `set` for --images."""

import shutil

from support.case import Case
from support.debugger import answers, both_ways, lldb
from support.product import MAIN, ask, snapshot


class Targets(Case):
    def test_a_binary_with_no_process_is_read_as_in_the_shell(self):
        binary = shutil.copy(snapshot(MAIN).folder / "Scenario", self.folder)
        commands = [["classes"], ["dump"], ["class", "Son", "--images", str(snapshot(MAIN).folder)]]
        lines = [f"objc-isa {' '.join(command)} --json" for command in commands]
        got = answers(lldb(self.load, *lines, arguments=[binary]))
        self.assertEqual(got, [ask(binary, *command) for command in commands])
        self.assertTrue(got[0]["classes"])

    def test_images_are_set_once(self):
        s = snapshot(MAIN)
        question = "objc-isa class Father --json"
        before, refused, kept, found, cleared, after = answers(
            lldb(
                self.load,
                question,
                f"objc-isa set --images {self.folder}/missing --json",
                f"objc-isa set --images {s.folder} --json",
                question,
                "objc-isa set --clear --json",
                question,
                arguments=[shutil.copy(s.folder / "Scenario", self.folder)],
            )
        )
        self.assertIn("no such file", refused["error"])
        self.assertEqual((kept["images"], cleared["images"]), ([str(s.folder)], []))
        self.assertEqual(found.get("name"), "Father", found)
        self.assertEqual(before, after)
        self.assertNotEqual(before, found)


Targets, TargetsInPython = both_ways(Targets)

"""A built package, unpacked outside the checkout and used as a new user would use it."""

import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from support.case import Case
from support.product import BUILD, LLDB, MAIN, PLUGIN, snapshot

S = snapshot(MAIN)


def call(*words, **options):
    return subprocess.run(
        words, check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    ).stdout


class Installed(Case):
    @classmethod
    def setUpClass(cls):
        root = Path(cls.enterClassContext(tempfile.TemporaryDirectory(" with a space"))).resolve()
        call("cpack", "-G", "TGZ", "-B", root / "packages", cwd=BUILD)
        with tarfile.open(next(root.glob("packages/*.tar.gz"))) as archive:
            archive.extractall(root)
        cls.prefix = next(root.glob("objc-isa-*"))

    def at_home(self, *words, prefix=None):
        program = LLDB if words[0] == "lldb" else (prefix or self.prefix) / "bin" / words[0]
        return call(program, *words[1:], env={**os.environ, "HOME": str(self.folder)}, cwd=self.folder)

    def predict_in_lldb(self):
        return self.at_home(
            "lldb", "--batch", "--core", S.core, "-o", "isa dispatch $arg1 sleep", "-o", "help objc-isa"
        )

    def test_the_main_job_in_the_shell_and_in_lldb(self):
        expected = self.at_home("objc-isa", "dispatch", "$arg1", "sleep", "-t", S.core)
        self.assertIn("-[Father(OtherImage) sleep]", expected)
        self.at_home("objc-isa", "install-lldb")
        self.assertIn(expected, self.predict_in_lldb())

    def test_the_python_way_in_stands_in_for_a_plugin_that_will_not_load(self):
        prefix = shutil.copytree(
            self.prefix, self.folder / "prefix", ignore=shutil.ignore_patterns("*.a", "include")
        )
        (prefix / "lib/objc-isa" / PLUGIN.name).write_text("not a library")
        self.at_home("objc-isa", "install-lldb", prefix=prefix)
        self.assertIn("Runs -[Father(OtherImage) sleep]", self.predict_in_lldb())

    def test_install_lldb_keeps_the_file_and_its_link_and_can_be_undone(self):
        real, link, mine = (
            self.folder / "dotfiles",
            self.folder / ".lldbinit",
            b"# caf\xe9\r\nsettings set x y\n",
        )
        real.write_bytes(mine)
        real.chmod(0o640)
        link.symlink_to("dotfiles")
        self.assertIn("now loads", self.at_home("objc-isa", "install-lldb"))
        self.assertIn("already loads", self.at_home("objc-isa", "install-lldb"))
        self.assertEqual((real.read_bytes()[: len(mine)], real.read_bytes().count(b"\n")), (mine, 3))
        self.at_home("objc-isa", "install-lldb", "--undo")
        self.assertEqual(
            (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()), (mine, 0o640, True)
        )

    def test_a_program_links_the_library(self):
        source, build = Path(__file__).parents[1] / "package", self.folder / "build"
        call("cmake", "-S", source, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        call("cmake", "--build", build)
        self.assertEqual(call(build / "class-count", S.core), f"{len(S.truth['classes'])} classes\n")
        son, pc = S.objects["son"], S.truth["thread"]["pc"]
        send = next(s for s in S.answerable("sends") if s["receiver"] == son and s["outcome"] == "method")
        self.assertEqual(
            call(build / "explain-send", S.core, son, send["selector"]),
            f"an instance of Son runs {send['imp']} from {pc}\n",
        )

    def test_the_man_page_and_the_completions(self):
        self.assertIn("install\\-lldb", (self.prefix / "share/man/man1/objc-isa.1").read_text())
        for folder in ("zsh/site-functions", "fish/vendor_completions.d"):
            self.assertIn("--complete", next((self.prefix / "share" / folder).iterdir()).read_text())
        script = 'source "$0"; COMP_LINE=$2; COMP_POINT=${#2}; _objc_isa "$1"; echo "${COMPREPLY[@]}"'
        for line, completed in (
            ("disp", "dispatch"),
            ("class --r", "--raw"),
            ("info --variant arm64_", "arm64_32"),
        ):
            words = [
                self.prefix / "share/bash-completion/completions/objc-isa",
                self.prefix / "bin/objc-isa",
                f"objc-isa {line}",
            ]
            self.assertEqual(call("bash", "-c", script, *words).strip(), completed)

"""Talks to lldb-dap as an IDE does."""

import contextlib
import json
import queue
import shutil
import subprocess
import threading
from pathlib import Path

from .product import LLDB

LLDB_DAP = Path(shutil.which(LLDB)).resolve().with_name("lldb-dap")


class Ide:
    def __init__(self):
        self.adapter = subprocess.Popen([LLDB_DAP], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.sequence, self.arrived, self.unread = 0, queue.Queue(), []
        threading.Thread(target=self.listen, daemon=True).start()

    def close(self):
        # Asked to disconnect, an older lldb-dap may hang. The debugged process ends with it.
        self.adapter.kill()
        self.adapter.wait()
        self.adapter.stdin.close()

    def listen(self):
        with self.adapter.stdout as stream, contextlib.suppress(ValueError, IndexError):
            while header := stream.readline():
                if header.startswith(b"Content-Length:"):
                    stream.readline()
                    self.arrived.put(json.loads(stream.read(int(header.split()[1]))))

    def send(self, command, **arguments):
        self.sequence += 1
        body = json.dumps(dict(seq=self.sequence, type="request", command=command, arguments=arguments))
        self.adapter.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        self.adapter.stdin.flush()
        return self.sequence

    def wait_for(self, **fields):
        """The body of the first message with these fields that has not been waited for."""
        while not (found := [each for each in self.unread if fields.items() <= each.items()]):
            self.unread.append(self.arrived.get(timeout=30))
        self.unread.remove(found[0])
        assert found[0].get("success", True), found[0]
        return found[0].get("body")

    def request(self, command, **arguments):
        return self.wait_for(request_seq=self.send(command, **arguments))

    def launch(self, program, arguments, *commands):
        self.request("initialize", adapterID="lldb-dap", linesStartAt1=True, pathFormat="path")
        launch = self.send("launch", program=str(program), args=arguments, preRunCommands=commands)
        self.wait_for(event="initialized")
        self.request("configurationDone")
        self.wait_for(request_seq=launch)

    def type(self, command):
        """In the debug console."""
        return self.request("evaluate", expression=command, context="repl")["result"]

    def next_stop(self):
        """The thread and the pc that the IDE shows once it hears of a stop."""
        thread = self.wait_for(event="stopped")["threadId"]
        frame = self.request("stackTrace", threadId=thread, levels=1)["stackFrames"][0]
        return thread, int(frame["instructionPointerReference"], 16)

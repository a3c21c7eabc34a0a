# Not yet run on a Mac. It builds the clone that it is tapped from: see docs/install.md.
class ObjcIsa < Formula
  desc "LLDB plugin and tool that read Apple's Objective-C runtime out of memory"
  license "MIT"
  head "file://#{File.expand_path("..", __dir__)}", using: :git, branch: "main"

  depends_on "cli11" => :build
  depends_on "cmake" => :build
  depends_on "lldb" => :build
  depends_on "llvm" => :build
  depends_on "rapidjson" => :build
  depends_on "fmt"

  def install
    system "cmake", "-S", ".", "-B", "build", "-DOBJC_ISA_TESTS=OFF", *std_cmake_args
    system "cmake", "--build", "build"
    system "cmake", "--install", "build"
  end

  def caveats
    "To load it in LLDB and Xcode, run: objc-isa install-lldb"
  end

  test do
    assert_match "class 0x100008360", shell_output("#{bin}/objc-isa decode 0x011d800100008365 --variant x86_64")
  end
end

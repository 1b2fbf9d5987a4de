// Compiles a script and runs it on a C# array, through P/Invoke:
//
//   mcs RunningTotals.cs && LD_LIBRARY_PATH=PIPE/lib mono RunningTotals.exe

using System;
using System.Runtime.InteropServices;
using System.Text;

// The part of pipec/compiler.h and pipec/runtime.h that this program uses.
static class C {
  const string Library = "pipec";
  public const uint HostMemory = 1;

  [DllImport(Library)] public static extern IntPtr pipec_last_error();
  [DllImport(Library)] public static extern int pipec_compile(
      byte[] source, UIntPtr bytes, string path, string options, out IntPtr program);
  [DllImport(Library)] public static extern void pipec_program_destroy(IntPtr program);
  [DllImport(Library)] public static extern int pipec_find_input(IntPtr program, string path);
  [DllImport(Library)] public static extern int pipec_find_output(IntPtr program, string path);
  [DllImport(Library)] public static extern int pipec_call_create(IntPtr program, IntPtr stream, out IntPtr call);
  [DllImport(Library)] public static extern void pipec_call_destroy(IntPtr call);
  [DllImport(Library)] public static extern int pipec_set_scalar(IntPtr call, int leaf, ref int value);
  [DllImport(Library)] public static extern int pipec_set_input(
      IntPtr call, int leaf, IntPtr data, long count, long stride, uint flags);
  [DllImport(Library)] public static extern int pipec_start(IntPtr call);
  [DllImport(Library)] public static extern int pipec_count(IntPtr call, int leaf, out long count);
  [DllImport(Library)] public static extern int pipec_read(IntPtr call, int leaf, [Out] int[] to, long capacity);
}

static class RunningTotals {
  static void Check(int status) {
    if (status != 0) throw new InvalidOperationException(Marshal.PtrToStringAnsi(C.pipec_last_error()));
  }

  static IntPtr Compile(string script) {
    byte[] source = Encoding.UTF8.GetBytes(script);
    Check(C.pipec_compile(source, (UIntPtr)source.Length, "totals.pipe", "--device auto", out IntPtr program));
    return program;
  }

  static int[] Run(IntPtr program, int[] xs, int least) {
    Check(C.pipec_call_create(program, IntPtr.Zero, out IntPtr call));
    // The call keeps the pointer until it has run, so the collector must not move the items.
    GCHandle items = GCHandle.Alloc(xs, GCHandleType.Pinned);
    try {
      Check(C.pipec_set_input(call, C.pipec_find_input(program, "xs"), items.AddrOfPinnedObject(), xs.Length, 4,
                              C.HostMemory));
      Check(C.pipec_set_scalar(call, C.pipec_find_input(program, "least"), ref least));
      Check(C.pipec_start(call));

      int leaf = C.pipec_find_output(program, "totals");
      Check(C.pipec_count(call, leaf, out long count));
      var totals = new int[count];
      Check(C.pipec_read(call, leaf, totals, count));
      return totals;
    } finally {
      C.pipec_call_destroy(call);
      items.Free();
    }
  }

  static void Main() {
    IntPtr program = Compile("input xs: [i32]\ninput least: i32\n" +
                             "output totals = xs |> filter(x => x >= least) |> scan(+)");
    Console.WriteLine("[" + string.Join(", ", Run(program, new[] { 3, -1, 4, 1, -5, 9 }, 2)) + "]");
    C.pipec_program_destroy(program);
  }
}

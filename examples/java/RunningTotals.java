// Compiles a script and runs it on a Java array, through JNA:
//
//   java -cp /usr/share/java/jna.jar -Djna.library.path=PIPE/lib RunningTotals.java

import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.IntByReference;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.ptr.PointerByReference;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

public class RunningTotals {
  /** The part of pipec/compiler.h and pipec/runtime.h that this program uses. */
  public interface Pipec extends Library {
    int HOST_MEMORY = 1;

    String pipec_last_error();
    int pipec_compile(byte[] source, long bytes, String path, String options, PointerByReference program);
    void pipec_program_destroy(Pointer program);
    int pipec_find_input(Pointer program, String path);
    int pipec_find_output(Pointer program, String path);
    int pipec_call_create(Pointer program, Pointer stream, PointerByReference call);
    void pipec_call_destroy(Pointer call);
    int pipec_set_scalar(Pointer call, int leaf, IntByReference value);
    int pipec_set_input(Pointer call, int leaf, Pointer data, long count, long stride, int flags);
    int pipec_start(Pointer call);
    int pipec_count(Pointer call, int leaf, LongByReference count);
    int pipec_read(Pointer call, int leaf, int[] to, long capacity);
  }

  static final Pipec C = Native.load("pipec", Pipec.class);

  static void check(int status) {
    if (status != 0) throw new IllegalStateException(C.pipec_last_error());
  }

  static Pointer compile(String script) {
    byte[] source = script.getBytes(StandardCharsets.UTF_8);
    PointerByReference program = new PointerByReference();
    check(C.pipec_compile(source, source.length, "totals.pipe", "--device auto", program));
    return program.getValue();
  }

  static int[] run(Pointer program, int[] xs, int least) {
    PointerByReference made = new PointerByReference();
    check(C.pipec_call_create(program, null, made));
    Pointer call = made.getValue();
    // The call keeps the pointer until it has run, so the items must be where the collector cannot move them.
    try (Memory items = new Memory(4L * Math.max(xs.length, 1))) {
      items.write(0, xs, 0, xs.length);
      check(C.pipec_set_input(call, C.pipec_find_input(program, "xs"), items, xs.length, 4, Pipec.HOST_MEMORY));
      check(C.pipec_set_scalar(call, C.pipec_find_input(program, "least"), new IntByReference(least)));
      check(C.pipec_start(call));

      int leaf = C.pipec_find_output(program, "totals");
      LongByReference count = new LongByReference();
      check(C.pipec_count(call, leaf, count));
      int[] totals = new int[Math.toIntExact(count.getValue())];
      check(C.pipec_read(call, leaf, totals, totals.length));
      return totals;
    } finally {
      C.pipec_call_destroy(call);
    }
  }

  public static void main(String[] arguments) {
    Pointer program = compile("input xs: [i32]\ninput least: i32\n"
        + "output totals = xs |> filter(x => x >= least) |> scan(+)");
    System.out.println(Arrays.toString(run(program, new int[] {3, -1, 4, 1, -5, 9}, 2)));
    C.pipec_program_destroy(program);
  }
}

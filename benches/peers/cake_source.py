"""Takes a few kernels from cake_sampling's 54 MB of source, which is slow to compile whole."""

import json
import re

from .packages import installed

PREFIX = "kernel_cake_radix_topk_"
# In a name, c is the blocks of a cluster, and e the values of a thread. With an s after that, the
# kernel streams a row of any length. With nt, it cannot draw.
SAMPLERS = ("c1_e8", "c2_e4", "c2_e16s_sp_lp", "c8_e16s_cs_lp")
KERNELS = (
    *SAMPLERS,
    # These and the samplers are all that FlashInfer picks for the workloads on an H100.
    *("c1_e4", "c2_e16", "c1_e16s", "c1_e16s_sp", "c4_e16s_lp", "c4_e16s_sp_lp"),
    # It has these for a top-k that another kernel follows.
    *("c1_e32s_sp_nt", "c2_e16s_sp_lp_nt", "c4_e16s_sp_lp_nt", "c4_e32s_sp_lp_nt"),
)


def header() -> str:
    """The source without its other kernels, and a table of the launch sizes of these."""
    folder = installed("flashinfer-python", "flashinfer/data/csrc/cake_sampling/generated")
    manifest = json.loads((folder / "manifest.json").read_bytes())
    parts = [folder / name for name in manifest["source_files"] if name.endswith(".cuh")]
    symbols = [PREFIX + name for name in KERNELS]
    source = re.sub(
        r'extern "C" \{.*?\n(kernel_\w+)\(.*?\} // extern "C"',
        lambda kernel: kernel[0] if kernel[1] in symbols else "",
        "".join(part.read_text(encoding="utf-8") for part in parts),
        flags=re.DOTALL,
    )
    sizes = {entry["symbol"]: entry for entry in manifest["stage1"]}
    row = "{{{symbol}, {cluster}, {block_threads}, {dynamic_smem_bytes}}}"
    return f"{source}\n#define CAKE_VARIANTS {', '.join(row.format(**sizes[s]) for s in symbols)}\n"

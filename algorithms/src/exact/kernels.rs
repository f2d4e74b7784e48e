family! {
    "exact";
    /// The most blocks, unless they would each get more than `EXACT_BLOCK_ELEMENTS`.
    const EXACT_BLOCKS = 528;
    /// The most elements that one block has room for.
    const EXACT_BLOCK_ELEMENTS = 1 << 19;
    /// The threads that add up the blocks' results for each limb.
    const EXACT_FOLDERS = 8;
    /// The results that each of those takes. More blocks than they cover add to one by atomics.
    const EXACT_FOLDED_ROWS = 8;

    kernel ADD = "exact_add<{}>" for floats;
    kernel FINISH = "exact_finish" for floats;
}

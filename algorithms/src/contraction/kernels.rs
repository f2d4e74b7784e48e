family! {
    "contraction";
    /// The threads of a block.
    const TABLE_THREADS = 256;

    kernel TABLES = "write_tables" for addresses;
}

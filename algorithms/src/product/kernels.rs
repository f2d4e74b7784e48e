// The arguments are those of `Tiling::GENERAL`.
family! {
    "product";

    kernel GENERAL = "multiply<{}, Known<0, 0, 0, 0, 0, 0, 0, 0, 0>, ByThreads<4, 4, 2>, ByWarps<4, 2, 2>>" for floats;
}

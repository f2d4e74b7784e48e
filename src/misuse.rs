//! Misuse that must not compile. Each case has a twin that does, so it fails for its own reason.

macro_rules! example {
    ($fence:literal, $line:literal) => {
        concat!(
            "```", $fence, "\n",
            "use anydevice::prelude::*;\n",
            "fn f(stream: Stream, mut x: Buffer<f64>, mut y: Buffer<f64>, table: Table<f64>,\n",
            "     mut writable: TableMut<f64>, kernel: Kernel<(In<f64>, Out<f64>, u32)>, all: Launch)\n",
            "-> anydevice::Result<()> {\n", $line, "\nOk(()) }\n```\n",
        )
    };
}

macro_rules! cases {
    ($($name:ident: $wrong:literal => $right:literal,)*) => {$(
        #[doc = example!("compile_fail", $wrong)]
        #[doc = example!("no_run", $right)]
        mod $name {}
    )*};
}

cases! {
    a_copy_onto_itself: "stream.copy(&x, &mut x)?;" => "stream.copy(&x, &mut y)?;",
    a_write_through_a_shared_borrow: "stream.fill(&x, 1.0)?;" => "stream.fill(&mut x, 1.0)?;",
    a_write_through_a_table_for_reading: "stream.batch_zero(&mut { table })?;" => "stream.batch_zero(&mut writable)?;",
    a_guard_that_outlives_its_buffer: "let g = x.read()?; drop(x); drop(g);" => "let g = x.read()?; drop(g); drop(x);",
    work_on_a_buffer_while_the_host_writes_it:
        "let g = x.write()?; stream.copy(&x, &mut y)?; drop(g);" => "let g = x.write()?; drop(g); stream.copy(&x, &mut y)?;",
    an_element_that_is_not_plain_data: "stream.upload(&[true])?;" => "stream.upload(&[1u8])?;",
    a_launch_outside_unsafe: "stream.launch(&kernel, all, (&x, &mut y, 1))?;" => "unsafe { stream.launch(&kernel, all, (&x, &mut y, 1))? };",
    a_shared_borrow_for_an_out_parameter:
        "unsafe { stream.launch(&kernel, all, (&x, &y, 1))? };" => "unsafe { stream.launch(&kernel, all, (&x, &mut y, 1))? };",
    a_scalar_of_another_type:
        "unsafe { stream.launch(&kernel, all, (&x, &mut y, 1u64))? };" => "unsafe { stream.launch(&kernel, all, (&x, &mut y, 1u32))? };",
    a_missing_argument:
        "unsafe { stream.launch(&kernel, all, (&x, &mut y))? };" => "unsafe { stream.launch(&kernel, all, (&x, &mut y, 1))? };",
    a_field_that_is_not_plain_data:
        "anydevice::kernel_struct! { struct S<'a> { x: &'a [f64] } }" => "anydevice::kernel_struct! { struct S<'a> { x: &'a Buffer<f64> } }",
    a_host_function_that_borrows:
        "let n = 1.0; stream.host_fn(&mut x, |x| x[0] = n)?;" => "let n = 1.0; stream.host_fn(&mut x, move |x| x[0] = n)?;",
    a_host_function_that_keeps_its_slice:
        "let mut kept = vec![]; stream.host_fn(&x, move |x| kept.push(x))?;" => "let mut kept = vec![]; stream.host_fn(&x, move |x| kept.push(x[0]))?;",
    a_narrower_accumulator:
        "stream.sum(&x, &mut stream.alloc::<f32>(1)?)?;" => "stream.sum(&x, &mut stream.alloc::<f64>(1)?)?;",
}

//! Heat spreads round a ring, and none of it is lost.

use anydevice::prelude::*;
use anydevice::{Engine, Multiply, Product};

fn main() -> anydevice::Result<()> {
    const LEN: usize = 100;
    let device = anydevice::open()?;
    let stream = device.stream()?;
    // SAFETY: the source holds device code only.
    let module = unsafe { device.load(&anydevice::include_program!("heat")) }?;
    let diffuse = module.kernel::<(In<f64>, Out<f64>, u32)>("heat::diffuse<double>")?;

    let (mut now, mut next) = (device.alloc(LEN)?, device.alloc(LEN)?);
    stream.fill(now.slice_mut(..1)?, 1.0)?;
    // SAFETY: both buffers hold LEN values.
    let two_steps = device.record(|stream| unsafe {
        stream.launch(&diffuse, Launch::linear(LEN), (&now, &mut next, LEN as u32))?;
        stream.launch(&diffuse, Launch::linear(LEN), (&next, &mut now, LEN as u32))
    })?;
    (0..10).try_for_each(|_| stream.replay(&two_steps))?;

    stream.load_products(&anydevice::include_program!("products"))?;
    let engine = stream.multiply(Product::new(1, 1, LEN), 1.0, &now, &now, 0.0, next.slice_mut(..1)?)?;
    assert!(engine == Engine::Specialised && stream.download(&next)?[0] < 1.0);

    let mut heat = device.alloc_pinned::<f64>(1)?;
    stream.exact_sum(&now, &mut heat)?;
    assert!(stream.download(&now)?[20] > 0.0);
    println!("heat: {}", heat.read()?[0]);
    Ok(())
}

//! Reading the real logits in `data/`.

use wavepick::f16;

/// The rows of one of the files, as f32.
pub fn real_rows(file: &str) -> Vec<Vec<f32>> {
    let bytes = std::fs::read(format!("{}/data/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let npy = npyz::NpyFile::new(&bytes[..]).unwrap();
    let columns = npy.shape()[1] as usize;
    let values: Vec<f32> = if file.contains("f16") {
        npy.into_inner().as_chunks().0.iter().map(|&half| f16::from_le_bytes(half).into()).collect()
    } else {
        npy.into_vec().unwrap()
    };
    values.chunks(columns).map(<[f32]>::to_vec).collect()
}

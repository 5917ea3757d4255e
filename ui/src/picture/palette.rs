//! Chooses few colours for many pixels. A page is mostly flat, and its flat colours stay as they are.

/// Pixels that agree in five bits of each channel count as one shade.
const SHADES: usize = 1 << 15;

pub struct Palette {
    pub colors: Vec<[u8; 3]>,
    by_shade: Vec<u8>,
}

struct Shade {
    number: usize,
    mean: [u8; 3],
    count: u64,
    /// To the nearest colour that is chosen so far.
    distance: u64,
}

fn shade_of(pixel: [u8; 3]) -> usize {
    pixel.iter().fold(0, |number, channel| number << 5 | usize::from(channel >> 3))
}

fn distance(one: [u8; 3], other: [u8; 3]) -> u64 {
    (0..3).map(|channel| u64::from(one[channel].abs_diff(other[channel])).pow(2)).sum()
}

fn shades(pixels: &[[u8; 3]]) -> Vec<Shade> {
    let mut tallies = vec![([0_u64; 3], 0_u64); SHADES];
    for &pixel in pixels {
        let (sums, count) = &mut tallies[shade_of(pixel)];
        (0..3).for_each(|channel| sums[channel] += u64::from(pixel[channel]));
        *count += 1;
    }
    let seen = tallies.into_iter().enumerate().filter(|(_, (_, count))| *count > 0);
    let shade = |(number, (sums, count)): (usize, ([u64; 3], u64))| {
        let mean = sums.map(|sum| (sum / count) as u8);
        Shade { number, mean, count, distance: u32::MAX.into() }
    };
    seen.map(shade).collect()
}

impl Palette {
    /// Takes, again and again, the shade whose pixels are worst served in all. `most` is 256 at most.
    pub fn new(pixels: &[[u8; 3]], most: usize) -> Self {
        let (mut shades, mut colors, mut by_shade) = (shades(pixels), Vec::new(), vec![0; SHADES]);
        while colors.len() < most
            && let Some(worst) = shades.iter().max_by_key(|shade| shade.count * shade.distance)
            && worst.distance > 0
        {
            let color = worst.mean;
            for shade in &mut shades {
                let apart = distance(shade.mean, color);
                if apart < shade.distance {
                    (shade.distance, by_shade[shade.number]) = (apart, colors.len() as u8);
                }
            }
            colors.push(color);
        }
        Self { colors, by_shade }
    }

    /// For a pixel that it was made from.
    pub fn index(&self, pixel: [u8; 3]) -> usize {
        self.by_shade[shade_of(pixel)].into()
    }
}

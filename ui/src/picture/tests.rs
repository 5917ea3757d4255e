//! What the encoders emit is decoded again, as a terminal would.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::jpeg::JpegEncoder;
use image::{Rgb, RgbImage};

use super::*;

const CELL: Size = Size::new(10, 20);

fn noise(width: u32, height: u32) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| {
        Rgb([x * 255 / width, y * 255 / height, x * y % 251].map(|channel| channel as u8))
    })
}

fn order(image: &RgbImage, protocol: Option<Protocol>) -> Order {
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, 95).encode_image(image).unwrap();
    let format = protocol.map(|protocol| Format { protocol, cell: CELL, widest: 1000 });
    Order { jpeg: jpeg.into(), room: Size::new(16, 16), format, depth: ColorDepth::True }
}

fn numbers(text: &mut &str) -> Vec<u32> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != ';').unwrap_or(text.len());
    let (list, rest) = text.split_at(end);
    *text = rest;
    list.split(';').map(|number| number.parse().unwrap()).collect()
}

/// With the number of colours. Every pixel must be drawn exactly once.
fn from_sixel(sequence: &str) -> (RgbImage, usize) {
    let mut text = sequence.strip_prefix("\x1bP0;1q\"").unwrap().strip_suffix("\x1b\\").unwrap();
    let [1, 1, width, height] = numbers(&mut text)[..] else { panic!("no square pixels") };
    let (mut image, mut drawn) = (RgbImage::new(width, height), std::collections::HashSet::new());
    let (mut colors, mut color, mut repeat, mut x, mut y) = (Vec::new(), 0, 1, 0, 0);
    while let Some(byte) = text.bytes().next() {
        text = &text[1..];
        match byte {
            b'#' => match numbers(&mut text)[..] {
                [index] => color = index as usize,
                [index, 2, red, green, blue] if index as usize == colors.len() => {
                    colors.push(Rgb([red, green, blue].map(|it| (it * 255 / 100) as u8)))
                }
                _ => panic!("not a colour"),
            },
            b'!' => repeat = numbers(&mut text)[0],
            b'$' => x = 0,
            b'-' => (x, y) = (0, y + 6),
            _ => {
                for _ in 0..std::mem::replace(&mut repeat, 1) {
                    for bit in (0..6).filter(|bit| (byte - b'?') >> bit & 1 == 1) {
                        image.put_pixel(x, y + bit, colors[color]);
                        assert!(drawn.insert((x, y + bit)));
                    }
                    x += 1;
                }
            }
        }
    }
    assert_eq!(drawn.len() as u32, width * height);
    (image, colors.len())
}

fn errors<'a>(one: &'a RgbImage, other: &'a RgbImage) -> impl Iterator<Item = usize> + 'a {
    assert_eq!(one.dimensions(), other.dimensions());
    one.iter().zip(other.iter()).map(|(one, other)| one.abs_diff(*other).into())
}

#[test]
fn sixel_keeps_flat_colours_at_any_size() {
    let flat = [[255, 255, 255], [20, 90, 200], [0, 0, 0], [240, 60, 30]];
    for (width, height) in [(1, 1), (3, 5), (40, 6), (67, 13)] {
        let image = RgbImage::from_fn(width, height, |x, y| Rgb(flat[(x / 9 + y) as usize % 4]));
        let (decoded, _) = from_sixel(&sixel::encode(&image, width as usize, 16));
        assert!(errors(&image, &decoded).all(|error| error <= 2), "{width}x{height}");
    }
}

#[test]
fn sixel_comes_close_to_a_photograph_with_no_more_colours_than_the_terminal_has() {
    let image = noise(60, 42);
    for (registers, mean_error) in [(16, 30), (256, 14)] {
        let (decoded, colors) = from_sixel(&sixel::encode(&image, 60, registers));
        assert!(colors <= registers);
        assert!(errors(&image, &decoded).sum::<usize>() / image.len() <= mean_error);
    }
}

#[test]
fn kitty_gets_the_same_pixels_in_chunks_that_it_takes() {
    let (image, mut out) = (noise(200, 60), String::new());
    kitty::show(&mut out, 7, Size::new(20, 3), &kitty::encode(&image, 200).unwrap());
    let commands = out.split_terminator("\x1b\\").map(|it| it.split_once(';').unwrap());
    let (keys, chunks): (Vec<_>, Vec<_>) = commands.unzip();
    let [first, between @ .., last] = &keys[..] else { panic!("only one chunk") };
    assert_eq!(*first, "\x1b_Ga=T,f=100,i=7,c=20,r=3,C=1,q=2,m=1");
    assert!(between.iter().all(|keys| *keys == "\x1b_Gq=2,m=1") && *last == "\x1b_Gq=2,m=0");
    assert!(chunks.iter().all(|chunk| chunk.len() <= 4096 && chunk.len() % 4 == 0));
    let png = BASE64_STANDARD.decode(chunks.concat()).unwrap();
    assert_eq!(image::load_from_memory(&png).unwrap().into_rgb8(), image);
}

#[test]
fn the_bands_fill_whole_cells_in_the_pages_proportions() {
    let halves = |_, y| Rgb(if y < 100 { [250, 0, 0] } else { [0, 0, 250] });
    let sixel = Some(Protocol::Sixel { colors: 256 });
    let picture = order(&RgbImage::from_fn(320, 200, halves), sixel).develop().unwrap();
    assert_eq!(picture.blocks.size, Size::new(16, 5));
    let bands = Vec::from_iter(picture.graphics.unwrap().bands.iter().map(|it| from_sixel(it).0));
    assert_eq!(Vec::from_iter(bands.iter().map(RgbImage::dimensions)), [(160, 60), (160, 40)]);
    assert!(bands[0][(80, 10)][0] > 240 && bands[1][(80, 30)][2] > 240);
}

#[test]
fn a_picture_is_no_wider_than_the_terminal_takes() {
    let wide = Order { room: Size::new(300, 80), ..order(&noise(8, 8), Some(Protocol::Kitty)) };
    assert_eq!(wide.fit((1280, 800)), Size::new(100, 31));
    assert_eq!(wide.fit((1, 8000)), Size::new(1, 80));
}

#[test]
fn what_is_no_jpeg_or_too_large_is_refused() {
    let sound = order(&noise(16, 16), None);
    for jpeg in [&b""[..], b"\x89PNG", &sound.jpeg[..40]] {
        assert!(Order { jpeg: jpeg.into(), ..sound.clone() }.develop().is_err());
    }
    assert!(matches!(order(&noise(MAX_SIDE + 1, 1), None).develop(), Err(ImageError::Limits(_))));
}

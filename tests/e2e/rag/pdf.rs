//! PDFs, sound and not.

use super::*;

const FONT: &str = "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>";

/// The first object is the catalogue, and the second lists the pages.
fn pdf(pages: &[&str], forms: &[String]) -> String {
    let stream = |about: &str, data: &str| {
        format!("<< {about} /Length {} >>\nstream\n{data}\nendstream", data.len())
    };
    let kids = String::from_iter((0..pages.len()).map(|page| format!("{} 0 R ", 3 + page * 2)));
    let names =
        (0..forms.len()).map(|form| format!("/X{form} {} 0 R ", 3 + pages.len() * 2 + form));
    let resources = format!("/Resources << {FONT} /XObject << {} >> >>", String::from_iter(names));
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".into(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} >>", pages.len()),
    ];
    for content in pages {
        let next = objects.len() + 2;
        let page =
            format!("/Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {next} 0 R");
        objects.extend([format!("<< {page} {resources} >>"), stream("", content)]);
    }
    objects.extend(forms.iter().map(|it| stream("/Subtype /Form /BBox [0 0 9 9]", it)));
    let (mut file, mut table) = (String::from("%PDF-1.4\n"), String::from("0000000000 65535 f \n"));
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!(
        "{file}xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n"
    )
}

#[test]
fn a_pdf_is_found_by_page_and_a_bad_one_harms_nothing() {
    let world = indexed(&[]);
    rag(&world, &["auto-index", "stop"]);
    world.canopy(&["config", "set", "rag.pdf_seconds", "1"]).ok();
    let second = "BT /F 12 Tf 50 700 Td (Maintenance) Tj 0 -14 Td (Oil the flywheel) Tj ET";
    world.write("docs/manual.pdf", &pdf(&["BT /Absent 12 Tf (Cover) Tj ET", second], &[]));
    world.write("docs/scan.pdf", &pdf(&[""], &[]));
    world.write("docs/cut.pdf", &pdf(&[second], &[])[..90]);
    // Each form draws the one before it twice.
    let doubling = (0..40).map(|form| format!("/X{form} Do /X{form} Do"));
    let forms = Vec::from_iter([String::new()].into_iter().chain(doubling));
    world.write("docs/endless.pdf", &pdf(&["/X40 Do"], &forms));
    world.write("docs/circular.pdf", &pdf(&["/X0 Do"], &["/X0 Do".into()]));
    let daemon = world.status()["pid"].take();

    assert_eq!(rag(&world, &["backfill"]), "The index has 1 document from 1 folder.");
    assert_eq!(rag(&world, &["search", "flywheel"]), "docs/manual.pdf, page 2: Oil the flywheel");
    assert!(reason_for_skipping(&world, "scan.pdf").contains("OCR"));
    assert!(reason_for_skipping(&world, "cut.pdf").contains("damaged"));
    assert!(reason_for_skipping(&world, "circular.pdf").contains("damaged"));
    assert!(reason_for_skipping(&world, "endless.pdf").contains("within 1 s"));
    assert_eq!(world.status()["pid"], daemon);
}

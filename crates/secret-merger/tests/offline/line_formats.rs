//! The formats that copy lines as they were written.

use secret_merger::merge::Format::*;
use secret_merger::merge::{Arrays, Options, merge};

use crate::{merged, try_merge};

#[test]
fn replace_takes_the_last_value_byte_for_byte() {
    let inputs: [&[u8]; 2] = [b"old", b"new\r\n\xFF"];
    assert_eq!(
        merge(Replace, &Options::default(), &inputs).unwrap(),
        inputs[1]
    );
}

#[test]
fn an_assignment_stays_below_what_it_uses() {
    for (inputs, expected) in [
        (
            ["URL=a\nLOG=1", "HOST=h\nURL=${HOST}/x"],
            "LOG=1\nHOST=h\nURL=${HOST}/x\n",
        ),
        (["P=/a", "P=$P:/b\nP+=:/c"], "P=/a\nP=$P:/b\nP+=:/c\n"),
        (["A=1\nB=$A", "A=2"], "A=1\nB=$A\nA=2\n"),
        (["N=1\nM=$((N + 1))", "N=5"], "N=1\nM=$((N + 1))\nN=5\n"),
        // The old password goes, because nothing that is left uses it.
        (["PW=old\nURL=$PW", "PW=new\nURL=$PW"], "PW=new\nURL=$PW\n"),
    ] {
        assert_eq!(merged(Env, &inputs), expected);
    }
}

#[test]
fn the_dialects_of_the_dotenv_libraries_are_read() {
    for text in [
        "A: 1\n",
        "A=`x\nB=\"y`\n",
        "A='it\\'s\nB'\n",
        "A=`pw\nB=1\n",
        "A=1\nexport A\n",
        "export=1\n",
    ] {
        assert_eq!(merged(Env, &[text]), text);
    }
    assert_eq!(merged(Env, &["A=`x\nB=y`", "B=2\nA=3"]), "A=3\nB=2\n");
}

#[test]
fn a_property_is_one_key_however_it_is_spelt() {
    let inputs = [
        "db.user=shop\n! c\na\\ b : 1\né=1\nlong = x, \\\n   y",
        "db.user billing\n\\u00e9=\\ud83d\\ude00\na\\ b:2\\",
    ];
    assert_eq!(
        merged(Properties, &inputs),
        "db.user billing\na\\ b:2\n\\u00e9=\\ud83d\\ude00\nlong = x, y\n"
    );
}

#[test]
fn springs_documents_in_properties_stay_apart() {
    let inputs = ["port=1\n#---\non-profile=dev\nport=2", "port=3"];
    assert_eq!(
        merged(Properties, &inputs),
        "port=1\n#---\non-profile=dev\nport=2\n#---\nport=3\n"
    );
}

#[test]
fn ini_sections_merge_and_keys_above_them_stay_above() {
    let inputs = [
        "[db] ; main\nhost = a\nflag\next = x\next = y\ns3 =\n  size = 1\n[log]\nlevel: info",
        "top = 1\n[db]\n\thost = \"b\" ; why\n\tport = 1\n[log]\nlevel: a=b",
    ];
    let expected = "top = 1\n\n[db]\nhost = \"b\" ; why\nflag\next = x\next = y\ns3 =\n  size = 1\nport = 1\n\n[log]\nlevel: a=b\n";
    assert_eq!(merged(Ini, &inputs), expected);
}

#[test]
fn a_repeated_ini_section_stays_repeated_and_is_never_merged_by_guess() {
    let peers = "[Peer]\nKey = a\n\n[Peer]\nKey = b\n";
    assert_eq!(merged(Ini, &[peers]), peers);
    for inputs in [[peers, "[Peer]\nKey = c"], ["[Peer]\nKey = c", peers]] {
        assert_eq!(
            try_merge(Ini, Arrays::Replace, &inputs).unwrap_err().input,
            Some(1)
        );
    }
}

#[test]
fn lines_keep_their_order_without_duplicates() {
    assert_eq!(
        merged(Lines, &["b\r\n\r\n# c\r\na", "\u{feff}a\nd\nb"]),
        "b\n# c\na\nd\n"
    );
}

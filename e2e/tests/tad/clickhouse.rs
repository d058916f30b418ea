//! Ways to reach ClickHouse, and ways in which it fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use e2e::harness::{Cluster, Listener, condition, scratch, wait_until};
use e2e::tad::flows::{connection, spiky};
use e2e::tad::{Bed, CONTROLLER, Database, JOB, completed, error_of, id_of, job, state_of};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::io::copy_bidirectional;
use tokio::net::TcpStream;

fn delayed(bed: &Bed, name: &str, reason: &str) -> Value {
    let job = bed.ns.wait(JOB, name, reason, |job| {
        condition(job, "Complete")["reason"] == reason
    });
    assert_eq!(state_of(&job), "SCHEDULED");
    job
}

#[test]
fn an_outage_a_wrong_password_and_a_missing_table_show_in_turn_until_the_job_completes() {
    let bed = Bed::new("trouble");
    bed.db.insert(spiky(&connection(1)));
    let (address, is_up) = (bed.db.address, Arc::new(AtomicBool::new(false)));
    let gate = Listener::start({
        let is_up = Arc::clone(&is_up);
        move |mut client| {
            let is_up = is_up.load(SeqCst);
            async move {
                if is_up && let Ok(mut server) = TcpStream::connect(address).await {
                    let _ = copy_bidirectional(&mut client, &mut server).await;
                }
            }
        }
    });
    let password = bed.db.password();
    bed.db.spoil_password();
    bed.db.sql("RENAME TABLE $db.flows TO $db.elsewhere");
    let controller = bed
        .launch()
        .env("CLICKHOUSE_URL", format!("http://{}", gate.address))
        .start();
    for name in ["patient", "given-up"] {
        bed.ns.create(job(name, json!({"jobType": "DBSCAN"})));
        assert!(
            error_of(&delayed(&bed, name, "ClickHouseUnavailable"))
                .contains(&gate.address.to_string())
        );
    }
    bed.ns.delete(JOB, "given-up");

    is_up.store(true, SeqCst);
    let denied = delayed(&bed, "patient", "ClickHouseDenied");
    assert!(!format!("{denied}{}", controller.logs()).contains(&password));
    bed.db.mend_password();
    assert!(error_of(&delayed(&bed, "patient", "TableMissing")).contains("flows"));
    bed.db.sql("RENAME TABLE $db.elsewhere TO $db.flows");
    let done = completed(&bed.ns, "patient");
    assert_eq!((error_of(&done), bed.db.rows(id_of(&done)).len()), ("", 1));
}

/// Ends the answer to each query for series after `quarters` quarters of it, in well-formed HTTP.
fn cutting_proxy(db: &Database, quarters: &Arc<AtomicUsize>) -> Listener {
    let (db, quarters) = (db.clone(), Arc::clone(quarters));
    let forward = move |request: http::Request<Incoming>| {
        let (db, quarters) = (db.clone(), quarters.load(SeqCst));
        async move {
            let path = request.uri().to_string();
            let sql = request.collect().await?.to_bytes();
            let is_for_series = String::from_utf8_lossy(&sql).contains("OVER ()");
            let mut answer = db.post(&path, sql).await.collect().await?.to_bytes();
            if is_for_series {
                answer.truncate(answer.len() * quarters / 4);
            }
            Ok::<_, hyper::Error>(http::Response::new(Full::new(answer)))
        }
    };
    Listener::start(move |client| {
        http1::Builder::new().serve_connection(TokioIo::new(client), service_fn(forward.clone()))
    })
}

#[test]
fn a_reply_that_is_cut_off_is_a_failure_and_never_a_shorter_result() {
    let bed = Bed::new("cut");
    bed.db
        .insert([1, 2].iter().flat_map(|&port| spiky(&connection(port))));
    let quarters = Arc::new(AtomicUsize::new(0));
    let proxy = cutting_proxy(&bed.db, &quarters);
    let _controller = bed
        .launch()
        .env("CLICKHOUSE_URL", format!("http://{}", proxy.address))
        .start();
    // Before the first series, inside it, and exactly between the two.
    for cut in 0..3 {
        quarters.store(cut, SeqCst);
        let name = format!("cut-{cut}");
        bed.ns.create(job(&name, json!({"jobType": "DBSCAN"})));
        assert!(error_of(&delayed(&bed, &name, "ClickHouseUnavailable")).contains("cut off"));
    }
    quarters.store(4, SeqCst);
    assert_eq!(bed.db.rows(id_of(&completed(&bed.ns, "cut-2"))).len(), 2);
}

#[test]
fn https_needs_its_ca_and_plain_tables_of_any_name_work() {
    let bed = Bed::new("https");
    bed.db.insert(spiky(&connection(1)));
    bed.db.sql(
        "RENAME TABLE $db.flows_local TO $db.`my flows?`, $db.tadetector_local TO $db.`it's {x}`",
    );
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let ca_file = scratch("ca").join("ca.crt");
    std::fs::write(&ca_file, identity.cert.pem()).unwrap();
    let key = identity.signing_key.serialize_der().try_into().unwrap();
    let tls = rustls::ServerConfig::builder_with_provider(e2e::crypto())
        .with_safe_default_protocol_versions();
    let tls = tls
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], key);
    let (acceptor, address) = (
        tokio_rustls::TlsAcceptor::from(Arc::new(tls.unwrap())),
        bed.db.address,
    );
    let front = Listener::start(move |client| {
        let handshake = acceptor.accept(client);
        async move {
            copy_bidirectional(
                &mut handshake.await?,
                &mut TcpStream::connect(address).await?,
            )
            .await
        }
    });
    let stranger = scratch("ca").join("ca.crt");
    std::fs::write(
        &stranger,
        rcgen::generate_simple_self_signed([]).unwrap().cert.pem(),
    )
    .unwrap();

    // With no credentials it logs in as `default`, who may use tables of any name.
    let launch = Cluster::shared().controller(CONTROLLER).watching(&bed.ns);
    let launch = (bed.db.env().into_iter().take(2))
        .fold(launch, |launch, (name, value)| launch.env(name, value))
        .env("ALL_FLOWS_NAMESPACES", "*")
        .env("CLICKHOUSE_URL", format!("https://{}", front.address))
        .args(["--flows-table=my flows?", "--results-table=it's {x}"]);
    let doubter = launch
        .clone()
        .env("CLICKHOUSE_CA_FILE", stranger.display())
        .start();
    bed.ns.create(job("secure", json!({"jobType": "DBSCAN"})));
    assert!(error_of(&delayed(&bed, "secure", "ClickHouseUnavailable")).contains("certificate"));
    drop(doubter);

    let _controller = launch.env("CLICKHOUSE_CA_FILE", ca_file.display()).start();
    completed(&bed.ns, "secure");
    let count = || bed.db.sql("SELECT count() FROM $db.`it's {x}`");
    assert_eq!(count(), "1");
    bed.ns.delete(JOB, "secure");
    wait_until("the row to go", || count() == "0");
}

#[test]
fn theias_native_url_is_accepted_and_the_http_one_is_logged() {
    // With no job, nothing connects.
    let controller = Bed::new("native")
        .launch()
        .env("CLICKHOUSE_URL", "tcp://127.0.0.1:9000")
        .start();
    assert!(controller.logs().contains("using http://127.0.0.1:8123"));
}

//! Tries every route and every tool with each right, and looks for leaks in every answer.
//!
//! The steps of one role share a site, and later ones use what earlier ones have written.

mod pages;
mod role;
mod routes;
mod runs;
mod tools;

use engram_web::Right;
use role::Role;

fn check_every_route_and_tool(right: Option<Right>) {
    let role = Role::new(right);
    routes::check(&role);
    pages::check(&role);
    tools::check(&role);
    runs::check(&role);
    role.expect_served(role.person.post("/sign-out", &[]));
    assert_eq!(role.person.get("/pages").status, 401);
}

#[test]
fn an_account_with_no_right_gets_nothing_of_a_domain() {
    check_every_route_and_tool(None);
}

#[test]
fn a_commenter_gets_what_that_right_gives_and_no_more() {
    check_every_route_and_tool(Some(Right::Comment));
}

#[test]
fn a_reader_gets_what_that_right_gives_and_no_more() {
    check_every_route_and_tool(Some(Right::Read));
}

#[test]
fn a_writer_gets_what_that_right_gives_and_no_more() {
    check_every_route_and_tool(Some(Right::Write));
}

#[test]
fn a_curator_gets_what_that_right_gives_and_no_more() {
    check_every_route_and_tool(Some(Right::Curate));
}

#[test]
fn an_administrator_gets_all_of_that_domain_and_nothing_of_another() {
    check_every_route_and_tool(Some(Right::Admin));
}
